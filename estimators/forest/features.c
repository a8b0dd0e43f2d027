#include "estimators/forest/features.h"

#include "base/numeric.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

FeatureMap feature_map_for(const Points *points, size_t degree)
{
    assert(monomials_count(points->inputs, degree) <= MAX_FOREST_FEATURES);
    FeatureMap map = {.inputs = points->inputs, .degree = degree};
    for (size_t input = 0; input < points->inputs; input++) {
        Range x = range_of(points->x[input], points->rows);
        map.scale[input] = 1 / fmax(fmax(-x.min, x.max), DBL_MIN);
    }
    map.count = monomials_list(points->inputs, degree, map.product);
    return map;
}

void feature_map_apply(const FeatureMap *map, const Points *points, size_t row, FeatureKey *features,
                       size_t stride)
{
    double value[MAX_FOREST_FEATURES];
    for (size_t k = 0; k < map->inputs; k++) {
        value[k] = points->x[k][row] * map->scale[k];
        /* A shift moves no split on an input itself, and spends a float's digits on the measured range. */
        features[k * stride] = key_of((float)points->unit[k][row]);
    }
    for (size_t k = map->inputs; k < map->count; k++) {
        value[k] = value[map->product[k].parent] * value[map->product[k].factor];
        features[k * stride] = key_of((float)value[k]);
    }
}

void feature_map_archive(FeatureMap *map, size_t inputs, Archive *archive)
{
    archive_count(archive, &map->degree, 1,
                  monomials_highest_degree(inputs, MAX_FOREST_DEGREE, MAX_FOREST_FEATURES));
    archive_bytes(archive, map->scale, inputs * sizeof *map->scale);
    if (archive->loading && !archive->failed) {
        map->inputs = inputs;
        map->count = monomials_list(inputs, map->degree, map->product);
    }
}

static SortEntry entry_for(FeatureKey key, size_t row)
{
    return (SortEntry)((int64_t)key - INT32_MIN) << 32 | row;
}

static int compare_entries(const void *a, const void *b)
{
    return (*(const SortEntry *)a > *(const SortEntry *)b) - (*(const SortEntry *)a < *(const SortEntry *)b);
}

static bool sort_feature(void *argument, size_t feature, Fault *fault)
{
    (void)fault;
    SortedFeatures *features = argument;
    for (size_t row = 0; row < features->rows; row++)
        features->order[feature][row] = entry_for(features->key[row * features->count + feature], row);
    qsort(features->order[feature], features->rows, sizeof(SortEntry), compare_entries);
    return true;
}

static bool rank_alike(const SortEntry *a, const SortEntry *b, size_t rows)
{
    for (size_t i = 1; i < rows; i++)
        if (entry_row(a[i]) != entry_row(b[i]) || entries_tie(a[i], a[i - 1]) != entries_tie(b[i], b[i - 1]))
            return false;
    return true;
}

static void share_orders(SortedFeatures *features)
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

static void measure_target(SortedFeatures *features)
{
    for (size_t row = 0; row < features->rows; row++)
        features->y_centre += features->y[row] / (double)features->rows;
    Range y = range_of(features->y, features->rows);
    features->y_scale = y.max > y.min ? 1 / (y.max - y.min) : 1;
}

bool features_sort(SortedFeatures *features, const Samples *samples, const FeatureMap *map,
                   const Context *context, Arena *arena, Fault *fault)
{
    size_t rows = samples->points.rows, count = map->count;
    *features = (SortedFeatures){.rows = rows, .count = count, .y = samples->y};
    features->key = ARENA_UNSET(arena, FeatureKey, rows * count);
    for (size_t feature = 0; feature < count; feature++)
        features->order[feature] = ARENA_UNSET(arena, SortEntry, rows);
    if (arena->failed)
        return fault_no_memory(fault);

    measure_target(features);
    for (size_t row = 0; row < rows; row++)
        feature_map_apply(map, &samples->points, row, &features->key[row * count], 1);
    if (!parallel_for(context, count, sort_feature, features, fault))
        return false;
    share_orders(features);
    return true;
}

size_t features_orders(const SortedFeatures *features, size_t count)
{
    size_t orders = 0;
    for (size_t feature = 0; feature < count; feature++)
        orders += features->order_of[feature] == orders;
    return orders;
}
