/* Tells a sweep of settings from a map with repeats, by forward selection in a regression of log BSFC.
 * Rows of nearly one speed and load form a group, and every term has its group's mean taken off. */
#include "base/random.h"
#include "estimators/least_squares.h"
#include "estimators/method.h"
#include "estimators/repeats.h"
#include "schema/dataset/internal.h"

#include <math.h>

enum { MAX_SAMPLES = 4000, RUN_ROWS = 4, SETTING_TERMS = 4, MAX_TERMS = 2 + SETTING_TERMS * MAX_INPUTS };
/* Averaging over less scatter than this misleads nobody. */
static const double MIN_SCATTER = 0.003;
/* No bench repeats a point as badly as the first, and no steady reading wanders as far as the second. */
static const double WIDE_SCATTER = 0.015, WIDE_STEPS = 0.05;
/* Twice the log-likelihood that settings must gain, over and above their terms: odds of about 150 to 1. */
static const double MIN_EVIDENCE = 10;
/* With more degrees of freedom, statistics can decide. */
static const double FEW_REPEATS = 30;

typedef struct {
    size_t count, groups, terms;
    size_t row[MAX_SAMPLES], group[MAX_SAMPLES + 2];
    double y[MAX_SAMPLES], residual[MAX_SAMPLES]; /* the residual is the latest fit's */
    double place[2][MAX_SAMPLES + 2];             /* the logarithms of speed and load */
    double term[MAX_TERMS][MAX_SAMPLES];
} Regression;

/* What a fit leaves unexplained. */
typedef struct {
    double squares, freedom;
} Scatter;

/* Loaded rows: a short run from each stretch of the table, as repeats often follow one another. */
static void take_samples(Regression *regression, const Dataset *dataset)
{
    const Table *table = dataset->table;
    const double *bsfc = values_of(table, QUANTITY_BSFC), *speed = values_of(table, QUANTITY_SPEED);
    const double *load = table_numbers(table, input_kind_name(dataset_load_form(dataset)));
    size_t stretch = RUN_ROWS * ((table->rows + MAX_SAMPLES - 1) / MAX_SAMPLES);
    Random random = {0};
    for (size_t start = 0; start < table->rows; start += stretch) {
        size_t first = start + random_below(&random, stretch - RUN_ROWS + 1);
        for (size_t row = first; row < MIN(first + RUN_ROWS, table->rows); row++) {
            size_t i = regression->count;
            regression->row[i] = row;
            regression->y[i] = log(bsfc[row]);
            regression->place[0][i] = speed ? log(speed[row]) : 0;
            regression->place[1][i] = load ? log(load[row]) : 0;
            regression->count +=
                isfinite(regression->y[i] + regression->place[0][i] + regression->place[1][i]);
        }
    }
}

/* Repeats are told by a share of the range. Two more points widen the range, so that this comes to about 1 %
 * of the value, even where all rows are of one operating point. */
static bool find_groups(Regression *regression)
{
    size_t count = regression->count;
    for (size_t axis = 0; axis < 2; axis++) {
        regression->place[axis][count] = regression->place[axis][0] - 5;
        regression->place[axis][count + 1] = regression->place[axis][0] + 5;
    }
    const double *x[] = {regression->place[0], regression->place[1]};
    regression->groups = repeats_group(x, 2, count + 2, regression->group) - 2;
    /* A few neighbours among scattered points are no repeats. */
    return regression->groups < count && 5 * (count - regression->groups) >= count;
}

/* Subtracts each group's mean, and returns the sum of squares. Blanks and equal values become exactly 0. */
static double centre(const Regression *regression, double *values)
{
    g_autofree double *mean = g_new0(double, regression->count), *known = g_new0(double, regression->count);
    const size_t *group = regression->group;
    double squares = 0;
    for (size_t i = 0; i < regression->count; i++)
        mean[group[i]] += isfinite(values[i]) ? (values[i] - mean[group[i]]) / ++known[group[i]] : 0;
    for (size_t i = 0; i < regression->count; i++) {
        values[i] = isfinite(values[i]) ? values[i] - mean[group[i]] : 0;
        squares += values[i] * values[i];
    }
    return squares;
}

/* Of `y` on the terms from `first` on, as many as leave a degree of freedom. `residual` may be NULL. */
static Scatter fit(const Regression *regression, size_t first, const double *y, double *residual)
{
    double coefficient[MAX_TERMS] = {0};
    size_t freedom = regression->count - regression->groups,
           terms = MIN(regression->terms - first, freedom - 1);
    const double *x[MAX_TERMS] = {0};
    for (size_t term = 0; term < terms; term++)
        x[term] = regression->term[first + term];
    Scatter left = {least_squares_fit(x, terms, y, NULL, regression->count, coefficient), (double)freedom};
    if (residual)
        memcpy(residual, y, regression->count * sizeof *y);
    for (size_t term = 0; term < terms; term++) {
        left.freedom -= coefficient[term] != 0;
        for (size_t i = 0; residual && i < regression->count; i++)
            residual[i] -= coefficient[term] * x[term][i];
    }
    return left;
}

static double variance(Scatter scatter)
{
    return scatter.squares / scatter.freedom;
}

/* Adds a setting, its square, and its products with speed and load, along which an optimum moves. Returns how
 * far it moves within the groups, relative to its size. */
static double add_setting(Regression *regression, const double *values)
{
    double(*term)[MAX_SAMPLES] = regression->term + regression->terms, size = 0, steps = 0;
    for (size_t i = 0; i < regression->count; i++) {
        double value = values[regression->row[i]];
        const double factors[SETTING_TERMS] = {1, value, regression->place[0][i], regression->place[1][i]};
        for (size_t kind = 0; kind < SETTING_TERMS; kind++)
            term[kind][i] = value * factors[kind];
        size += isnan(value) ? 0 : value * value;
    }
    for (size_t kind = SETTING_TERMS; kind-- > 0;)
        steps = centre(regression, term[kind]);
    regression->terms += SETTING_TERMS;
    return sqrt(steps / size);
}

/* Whether a column is the fuel under another name, such as CO₂ or fuel per stroke: in each group, within a
 * tenth of the scatter of being in proportion to BSFC, or to its inverse. */
static bool restates_fuel(Regression *regression, const double *values, Scatter scatter)
{
    double *ratio = regression->term[regression->terms];
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < regression->count; i++)
            ratio[i] = log(values[regression->row[i]]) + sign * regression->y[i];
        centre(regression, ratio);
        if (fit(regression, 0, ratio, NULL).squares < 0.01 * scatter.squares)
            return true;
    }
    return false;
}

/* Keeps each candidate that explains twice what chance would. True if those together explain most of the
 * scatter, and more than picking among the candidates would. */
static bool select_settings(Regression *regression, const GPtrArray *candidates, bool *chosen)
{
    const Scatter total = fit(regression, 0, regression->y, regression->residual);
    Scatter left = total;
    double penalty = MIN_EVIDENCE;
    /* Twice: a weak setting shows only once the strong ones are out of the way. */
    for (size_t turn = 0;
         turn < 2 * (size_t)candidates->len && regression->terms + SETTING_TERMS <= MAX_TERMS; turn++) {
        size_t i = turn % candidates->len, before = regression->terms;
        if (chosen[i])
            continue;
        /* Against the residual, which is cheap however many were chosen before. */
        add_setting(regression, ((const Column *)candidates->pdata[i])->values);
        Scatter alone = fit(regression, before, regression->residual, NULL);
        double gain = left.squares - alone.squares,
               terms = (double)(regression->count - regression->groups) - alone.freedom;
        chosen[i] = gain > 0.002 * total.squares && gain * (left.freedom - terms) > 2 * terms * alone.squares;
        if (chosen[i])
            left = fit(regression, 0, regression->y, regression->residual);
        else
            regression->terms = before;
        penalty += chosen[i] ? SETTING_TERMS + 2 * log(candidates->len) : 0;
    }
    return variance(total) > MIN_SCATTER * MIN_SCATTER && variance(left) < variance(total) / 2 &&
           left.freedom * log(total.squares / fmax(left.squares, 1e-12 * total.squares)) > penalty;
}

/* A few repeats prove nothing by statistics. But where both BSFC and a column that explains it move further
 * than a bench lets them, they were meant to. */
static void select_evident(Regression *regression, const GPtrArray *candidates, bool *chosen)
{
    regression->terms = 0;
    const Scatter total = fit(regression, 0, regression->y, NULL);
    bool wide = total.freedom <= FEW_REPEATS && variance(total) >= WIDE_SCATTER * WIDE_SCATTER;
    for (size_t i = 0; i < candidates->len; i++, regression->terms = 0)
        chosen[i] = wide &&
                    add_setting(regression, ((const Column *)candidates->pdata[i])->values) > WIDE_STEPS &&
                    variance(fit(regression, 0, regression->y, NULL)) < variance(total) / 2;
}

GStrv sweep_settings(const Dataset *dataset)
{
    const Table *table = dataset->table;
    g_autofree Regression *regression = g_new0(Regression, 1);
    take_samples(regression, dataset);
    if (!find_groups(regression))
        return NULL;
    centre(regression, regression->y);
    /* The first terms allow for the groups' own spread of speed and load. */
    for (size_t axis = 0; axis < 2; axis++)
        centre(regression, memcpy(regression->term[regression->terms++], regression->place[axis],
                                  regression->count * sizeof(double)));
    Scatter total = fit(regression, 0, regression->y, NULL);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (size_t i = 0; i < table->columns->len; i++) {
        Column *column = table_column(table, i);
        if (column->role == ROLE_SETTING && !restates_fuel(regression, column->values, total))
            g_ptr_array_add(candidates, column);
    }
    bool chosen[2 * MAX_TABLE_COLUMNS] = {0};
    if (!select_settings(regression, candidates, chosen))
        select_evident(regression, candidates, chosen);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < candidates->len; i++)
        if (chosen[i])
            g_strv_builder_add(names, ((const Column *)candidates->pdata[i])->name);
    return memchr(chosen, true, sizeof chosen) ? g_strv_builder_end(names) : NULL;
}
