/* Tells a sweep of settings from a map with repeats.
 *
 * Rows of nearly one speed and load form a group. Log BSFC, less its group's mean, is regressed on the other
 * columns, less theirs, one column at a time (Gram-Schmidt). A column has four terms: itself, its square, and
 * its products with speed and load, along which an optimum moves. */
#include "schema/dataset/build.h"

#include "base/random.h"
#include "estimators/method.h"
#include "schema/quantity.h"

#include <math.h>

enum { MAX_SAMPLES = 4000, RUN_ROWS = 4, TERMS = 4, MAX_TERMS = 2 + TERMS * MAX_INPUTS };
/* How far, relatively, a bench strays from its set points. */
static const double SAME_SPEED = 0.01, SAME_LOAD = 0.03;
/* Averaging over less scatter than this misleads nobody. */
static const double MIN_SCATTER = 0.003;
/* No bench repeats a point as badly as the first, and no steady reading wanders as far as the second. */
static const double WIDE_SCATTER = 0.015, WIDE_STEPS = 0.05;
/* Twice the log-likelihood that settings must gain, over and above their terms. */
static const double MIN_EVIDENCE = 10;
enum { FEW_REPEATS = 30 };

typedef struct {
    double speed, load;
    size_t row;
    bool starts_group;
} Sample;

typedef struct {
    Sample *samples; /* those that have repeats, group after group */
    size_t count;
    size_t freedom;   /* the samples, less the groups and the terms */
    double *residual; /* [sample] */
    double *basis;    /* [term][sample], orthonormal */
    size_t terms;
} Regression;

static int by_speed(const void *left, const void *right)
{
    const Sample *a = left, *b = right;
    return (a->speed > b->speed) - (a->speed < b->speed);
}

static int by_load(const void *left, const void *right)
{
    const Sample *a = left, *b = right;
    return (a->load > b->load) - (a->load < b->load);
}

/* Loaded rows: a short run from each stretch of the table, as repeats often follow one another. */
static size_t take_samples(const Dataset *dataset, Sample *samples)
{
    const Table *table = dataset->table;
    InputKind kind = dataset_load_form(dataset);
    const double *speed = table_numbers(table, input_kind_name(INPUT_SPEED));
    const double *load = kind ? table_numbers(table, input_kind_name(kind)) : NULL;
    const double *bsfc = table_numbers(table, quantities[QUANTITY_BSFC].name);
    size_t stretch = RUN_ROWS * ((table->rows + MAX_SAMPLES - 1) / MAX_SAMPLES), count = 0;
    Random random = {0};
    for (size_t start = 0; start < table->rows; start += stretch) {
        size_t first = start + random_below(&random, stretch - RUN_ROWS + 1);
        for (size_t row = first; row < MIN(first + RUN_ROWS, table->rows); row++) {
            Sample sample = {speed ? speed[row] : 1, load ? load[row] : 1, row, false};
            if (bsfc[row] > 0 && sample.speed > 0 && sample.load > 0)
                samples[count++] = sample;
        }
    }
    return count;
}

/* Sorts the samples into groups, and keeps those with repeats. */
static void find_groups(Regression *fit, size_t count)
{
    Sample *samples = fit->samples;
    qsort(samples, count, sizeof *samples, by_speed);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && samples[end].speed <= samples[start].speed * (1 + SAME_SPEED))
            end++;
        qsort(samples + start, end - start, sizeof *samples, by_load);
        for (size_t first = start, last = start; first < end; first = last) {
            while (last < end && samples[last].load <= samples[first].load * (1 + SAME_LOAD))
                last++;
            if (last - first == 1)
                continue;
            samples[first].starts_group = true;
            memmove(samples + fit->count, samples + first, (last - first) * sizeof *samples);
            fit->count += last - first;
            fit->freedom += last - first - 1;
        }
    }
}

/* Subtracts each group's mean. A blank becomes 0. */
static void centre(const Regression *fit, double *values)
{
    for (size_t start = 0, end = 0; start < fit->count; start = end) {
        double sum = 0, known = 0;
        do {
            sum += isnan(values[end]) ? 0 : values[end];
            known += !isnan(values[end]);
        } while (++end < fit->count && !fit->samples[end].starts_group);
        for (size_t i = start; i < end; i++)
            values[i] = isnan(values[i]) ? 0 : values[i] - sum / known;
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void remove_direction(double *values, const double *direction, size_t count)
{
    double length = dot(values, direction, count);
    for (size_t i = 0; i < count; i++)
        values[i] -= length * direction[i];
}

static double *next_term(const Regression *fit)
{
    return fit->basis + fit->terms * fit->count;
}

/* Makes `next_term` part of the basis, unless it adds nothing. Returns the sum of squares that it explains.
 */
static double add_term(Regression *fit)
{
    double *term = next_term(fit), size = dot(term, term, fit->count);
    centre(fit, term);
    for (size_t earlier = 0; earlier < fit->terms; earlier++)
        remove_direction(term, fit->basis + earlier * fit->count, fit->count);
    double fresh = dot(term, term, fit->count);
    if (!(fresh > 1e-12 * size) || fit->freedom <= 1)
        return 0;
    for (size_t i = 0; i < fit->count; i++)
        term[i] /= sqrt(fresh);
    fit->terms++;
    fit->freedom--;
    return pow(dot(term, fit->residual, fit->count), 2);
}

static void accept_terms(Regression *fit, size_t first)
{
    for (size_t term = first; term < fit->terms; term++)
        remove_direction(fit->residual, fit->basis + term * fit->count, fit->count);
}

/* Keeps a column's terms if they explain twice what chance would. */
static bool try_column(Regression *fit, const double *values, double *deviation, double min_gain)
{
    for (size_t i = 0; i < fit->count; i++)
        deviation[i] = values[fit->samples[i].row];
    centre(fit, deviation);
    Regression before = *fit;
    double gain = 0;
    for (size_t kind = 0; kind < TERMS; kind++) {
        double *term = next_term(fit);
        const Sample *group = fit->samples;
        for (size_t i = 0; i < fit->count; i++) {
            group = fit->samples[i].starts_group ? &fit->samples[i] : group;
            /* With x = mean + d, x² is d (2x - d) and a constant. */
            double square = deviation[i] == 0 ? 0 : 2 * values[fit->samples[i].row] - deviation[i];
            const double factors[TERMS] = {1, square, group->speed, group->load};
            term[i] = deviation[i] * factors[kind];
        }
        gain += add_term(fit);
    }
    double left = dot(fit->residual, fit->residual, fit->count) - gain;
    if (gain > min_gain && gain * (double)fit->freedom > 2 * (double)(fit->terms - before.terms) * left) {
        accept_terms(fit, before.terms);
        return true;
    }
    *fit = before;
    return false;
}

/* Whether a column is the fuel under another name, such as CO₂ or fuel per stroke: in each group, nearly in
 * proportion to BSFC. `scatter` is the centred log BSFC. */
static bool restates_fuel(const Regression *fit, const double *values, const double *scatter, double *scratch)
{
    for (size_t i = 0; i < fit->count; i++)
        scratch[i] = log(values[fit->samples[i].row]);
    centre(fit, scratch);
    for (size_t term = 0; term < MIN(fit->terms, 2); term++)
        remove_direction(scratch, fit->basis + term * fit->count, fit->count);
    double total = dot(scatter, scatter, fit->count);
    return dot(scratch, scratch, fit->count) - 2 * fabs(dot(scratch, scatter, fit->count)) + total <
           0.01 * total;
}

static void begin_regression(Regression *fit, const double *bsfc)
{
    for (size_t i = 0; i < fit->count; i++)
        fit->residual[i] = log(bsfc[fit->samples[i].row]);
    centre(fit, fit->residual);
}

/* Takes the groups' own spread of speed and load out of log BSFC. */
static void allow_for_straying(Regression *fit)
{
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < fit->count; i++)
            next_term(fit)[i] = log(axis == 0 ? fit->samples[i].speed : fit->samples[i].load);
        add_term(fit);
    }
    accept_terms(fit, 0);
}

/* Whether over half the variance is gone, allowing for the terms. */
static bool explains_most(const Regression *fit, const Regression *start, double total)
{
    return dot(fit->residual, fit->residual, fit->count) / (double)fit->freedom <
           0.5 * total / (double)start->freedom;
}

static GStrv explain_scatter(Regression *fit, const GPtrArray *candidates)
{
    const Regression start = *fit;
    const double total = dot(fit->residual, fit->residual, fit->count);
    if (total < (double)fit->freedom * MIN_SCATTER * MIN_SCATTER)
        return NULL;
    g_autofree double *scatter = g_memdup2(fit->residual, fit->count * sizeof(double));
    g_autofree double *scratch = g_new0(double, fit->count);
    g_autofree bool *chosen = g_new0(bool, candidates->len);
    /* Twice: a weak setting shows only once the strong ones are out of the way. */
    for (size_t turn = 0; turn < 2 * (size_t)candidates->len && fit->terms + TERMS <= MAX_TERMS; turn++) {
        size_t i = turn % candidates->len;
        const double *values = ((const Column *)candidates->pdata[i])->values;
        chosen[i] = chosen[i] || (!restates_fuel(&start, values, scatter, scratch) &&
                                  try_column(fit, values, scratch, 0.002 * total));
    }
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    double penalty = MIN_EVIDENCE;
    for (size_t i = 0; i < candidates->len; i++)
        if (chosen[i]) {
            g_strv_builder_add(names, ((const Column *)candidates->pdata[i])->name);
            penalty += TERMS + 2 * log(candidates->len);
        }
    /* The likelihood must gain more than picking among the columns would. */
    double left = fmax(dot(fit->residual, fit->residual, fit->count), 1e-12 * total);
    bool significant = (double)fit->freedom * log(total / left) > penalty;
    return significant && explains_most(fit, &start, total) ? g_strv_builder_end(names) : NULL;
}

static bool moves_widely(const Regression *fit, const double *values, double *scratch)
{
    for (size_t i = 0; i < fit->count; i++)
        scratch[i] = values[fit->samples[i].row];
    double size = dot(scratch, scratch, fit->count);
    centre(fit, scratch);
    return dot(scratch, scratch, fit->count) > WIDE_STEPS * WIDE_STEPS * size;
}

/* A few repeats prove nothing by statistics. But where both BSFC and a column that explains it move further
 * than a bench lets them, they were meant to. */
static GStrv explain_wide_scatter(const Regression *start, const GPtrArray *candidates)
{
    const size_t count = start->count;
    const double *scatter = start->residual, total = dot(scatter, scatter, count);
    if (start->freedom > FEW_REPEATS || total < (double)start->freedom * WIDE_SCATTER * WIDE_SCATTER)
        return NULL;
    g_autofree double *residual = g_new(double, count), *scratch = g_new0(double, count);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    bool found = false;
    for (size_t i = 0; i < candidates->len; i++) {
        const Column *column = candidates->pdata[i];
        Regression fit = *start;
        fit.residual = memcpy(residual, scatter, count * sizeof(double));
        if (moves_widely(&fit, column->values, scratch) &&
            !restates_fuel(&fit, column->values, scatter, scratch) &&
            try_column(&fit, column->values, scratch, 0) && explains_most(&fit, start, total)) {
            g_strv_builder_add(names, column->name);
            found = true;
        }
    }
    return found ? g_strv_builder_end(names) : NULL;
}

GStrv sweep_settings(const Dataset *dataset)
{
    const Table *table = dataset->table;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t i = 0; i < table->columns->len; i++)
        if (table_column(table, i)->source && dataset_may_be_setting(table, table_column(table, i)))
            g_ptr_array_add(candidates, table_column(table, i));
    if (candidates->len == 0)
        return NULL;

    g_autofree Sample *samples = g_new(Sample, MIN(table->rows, MAX_SAMPLES));
    Regression fit = {.samples = samples};
    size_t loaded = take_samples(dataset, samples);
    find_groups(&fit, loaded);
    /* A few neighbours among scattered points are no repeats. */
    if (fit.count == 0 || 3 * fit.count < loaded)
        return NULL;
    g_autofree double *residual = g_new(double, fit.count);
    g_autofree double *basis = g_new(double, MIN(2 + TERMS * (candidates->len + 1), MAX_TERMS) * fit.count);
    fit.residual = residual;
    fit.basis = basis;
    begin_regression(&fit, table_numbers(table, quantities[QUANTITY_BSFC].name));
    g_auto(GStrv) evident = explain_wide_scatter(&fit, candidates);
    allow_for_straying(&fit);
    GStrv proven = explain_scatter(&fit, candidates);
    return proven ? proven : g_steal_pointer(&evident);
}
