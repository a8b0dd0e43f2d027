#include "estimators/forest/features.h"

enum { DIGIT_BITS = 8, DIGITS = 32 / DIGIT_BITS, RADIX = 1 << DIGIT_BITS };

static Entry entry_for(Key key, size_t row)
{
    return (Entry)((int64_t)key - INT32_MIN) << 32 | row;
}

static size_t digit_of(Entry entry, size_t digit)
{
    return (entry >> (32 + digit * DIGIT_BITS)) % RADIX;
}

/* Stable. An even number of passes leaves the result in `entries`. */
static void radix_sort(Entry *entries, Entry *spare, size_t count)
{
    uint32_t place[DIGITS][RADIX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t digit = 0; digit < DIGITS; digit++)
            place[digit][digit_of(entries[i], digit) + 1]++;
    for (size_t bucket = 1; bucket < RADIX; bucket++)
        for (size_t digit = 0; digit < DIGITS; digit++)
            place[digit][bucket] += place[digit][bucket - 1];
    for (size_t digit = 0; digit < DIGITS; digit++) {
        Entry *from = digit % 2 ? spare : entries, *to = digit % 2 ? entries : spare;
        for (size_t i = 0; i < count; i++)
            to[place[digit][digit_of(from[i], digit)]++] = from[i];
    }
}

static bool sort_feature(void *argument, size_t feature, Fault *fault)
{
    Features *features = argument;
    SCRATCH(scratch);
    Entry *entries = features->order[feature], *spare = ARENA_UNSET(&scratch, Entry, features->rows);
    if (!spare)
        return fault_no_memory(fault);
    for (size_t row = 0; row < features->rows; row++)
        entries[row] = entry_for(features->key[row * features->count + feature], row);
    radix_sort(entries, spare, features->rows);
    return true;
}

static bool rank_alike(const Entry *a, const Entry *b, size_t rows)
{
    for (size_t i = 1; i < rows; i++)
        if (entry_row(a[i]) != entry_row(b[i]) || entries_tie(a[i], a[i - 1]) != entries_tie(b[i], b[i - 1]))
            return false;
    return true;
}

static void share_orders(Features *features)
{
    size_t orders = 0;
    for (size_t feature = 0; feature < features->count; feature++) {
        size_t order = 0;
        while (order < orders &&
               !rank_alike(features->order[order], features->order[feature], features->rows))
            order++;
        if (order == orders)
            features->order[orders++] = features->order[feature];
        features->order_of[feature] = order;
    }
}

static void measure_target(Features *features)
{
    double min = features->y[0], max = min;
    for (size_t row = 0; row < features->rows; row++) {
        min = features->y[row] < min ? features->y[row] : min;
        max = features->y[row] > max ? features->y[row] : max;
        features->y_centre += features->y[row] / (double)features->rows;
    }
    features->y_scale = max > min ? 1 / (max - min) : 1;
}

bool features_prepare(Features *features, const Samples *samples, const Monomials *monomials,
                      const Context *context, Arena *arena, Fault *fault)
{
    size_t rows = samples->points.rows, count = monomials->count;
    *features = (Features){.rows = rows, .count = count, .y = samples->y};
    features->key = ARENA_UNSET(arena, Key, rows * count);
    for (size_t feature = 0; feature < count; feature++)
        features->order[feature] = ARENA_UNSET(arena, Entry, rows);
    if (arena->failed)
        return fault_no_memory(fault);

    measure_target(features);
    for (size_t row = 0; row < rows; row++)
        monomials_evaluate(monomials, &samples->points, row, &features->key[row * count], 1);
    if (!context_for(context, count, sort_feature, features, fault))
        return false;
    share_orders(features);
    return true;
}

size_t features_orders(const Features *features, size_t count)
{
    size_t orders = 0;
    for (size_t feature = 0; feature < count; feature++)
        orders += features->order_of[feature] == orders;
    return orders;
}
