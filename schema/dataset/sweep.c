/* Finds the settings and the labels that explain what speed and load do not, by stepwise regression of log
 * BSFC. Speed and load are allowed for in one of two ways. Where operating points repeat, every term has its
 * point's mean taken off. Where they do not, as in a space-filling design, a polynomial stands for the map.
 */
#include "base/memory.h"
#include "base/numeric.h"
#include "base/random.h"
#include "estimators/least_squares.h"
#include "estimators/method.h"
#include "estimators/monomials.h"
#include "estimators/repeats.h"
#include "schema/dataset/internal.h"

enum {
    MAX_SAMPLES = 4000,
    RUN_ROWS = 4,
    SETTING_TERMS = 4,
    MAX_DEGREE = 4,
    ROWS_PER_MAP_TERM = 4, /* leaves most of the rows to the settings */
    MAX_TERMS = SETTING_TERMS * MAX_INPUTS + 2 * MAX_GROUP_LEVELS,
    MIN_LEVEL_ROWS = 2, /* a label on one row is a remark on it */
};
/* Averaging over less scatter than this misleads nobody. */
static const double MIN_SCATTER = 0.003;
/* No bench repeats a point as badly as the first, and no steady reading wanders as far as the second. */
static const double WIDE_SCATTER = 0.015, WIDE_STEPS = 0.05;
/* Twice the log-likelihood that columns must gain, over and above their terms: odds of about 150 to 1. */
static const double MIN_EVIDENCE = 10;
/* With more degrees of freedom than the first, statistics can decide; with fewer than the second, any column
 * may fit by chance. */
static const double FEW_REPEATS = 30, MIN_FREEDOM = 5;
/* A polynomial errs most at the map's edges, where an ECU's own settings change too and so seem to explain
 * something. A true setting shows all over the map: it cuts the median error at least to this share. */
static const double MEDIAN_SHARE = 0.6;
/* Of a column's variance, speed and load leave about all where it was varied freely. One with less follows
 * them in part, and may only stand in for what a polynomial lacks. A setting that is swept about its base map
 * is such a one, so it counts where there are rows for the best polynomial, down to the second share. */
static const double FREE_SHARE = 0.75, MIN_FREE_SHARE = 0.05;
enum { MANY_ROWS = 100 };

typedef struct {
    size_t count, points; /* the samples, and the operating points whose means are taken off */
    size_t terms, map_terms;
    bool scattered;
    size_t row[MAX_SAMPLES], point[MAX_SAMPLES + 2];
    double target[MAX_SAMPLES], y[MAX_SAMPLES]; /* the second is centred */
    double residual[MAX_SAMPLES];               /* of the latest `refit` */
    double place[2][MAX_SAMPLES + 2];           /* the logarithms of speed and load */
    double *term[MAX_TERMS];
} Regression;

typedef struct {
    Column *column;
    ColumnLevels levels; /* of a label; else none */
    bool is_free, chosen;
} Regressor;

/* What a fit leaves unexplained. */
typedef struct {
    double squares, freedom, median;
} Scatter;

/* Loaded rows: a short run from each stretch of the table, as repeats often follow one another. A target that
 * may be negative is taken as a share of its largest size, not as a logarithm. */
static void take_samples(Regression *regression, const Dataset *dataset)
{
    const Table *table = dataset->table;
    const double *target = table_numbers(table, dataset_default_target(dataset)),
                 *speed = values_of(table, QUANTITY_SPEED);
    const double *load = given_load(dataset) ? given_load(dataset)->values : NULL;
    size_t stretch = RUN_ROWS * ((table->rows + MAX_SAMPLES - 1) / MAX_SAMPLES);
    double min = INFINITY, size = 0;
    Random random = {0};
    for (size_t start = 0; target && start < table->rows; start += stretch) {
        size_t first = start + random_below(&random, stretch - RUN_ROWS + 1);
        for (size_t row = first; row < MIN(first + RUN_ROWS, table->rows); row++) {
            size_t i = regression->count;
            regression->row[i] = row;
            regression->place[0][i] = speed ? log(speed[row]) : 0;
            regression->place[1][i] = load ? log(load[row]) : 0;
            if (row_is_excluded(dataset, row) ||
                !isfinite(target[row] + regression->place[0][i] + regression->place[1][i]))
                continue;
            regression->target[regression->count++] = target[row];
            min = fmin(min, target[row]);
            size = fmax(size, fabs(target[row]));
        }
    }
    for (size_t i = 0; i < regression->count; i++)
        regression->target[i] = min > 0 ? log(regression->target[i]) : regression->target[i] / size;
}

/* Repeats are told by a share of the range. Two more points widen the range, so that this comes to about 1 %
 * of the value, even where all rows are of one operating point. */
static bool find_repeats(Regression *regression)
{
    size_t count = regression->count;
    for (size_t axis = 0; axis < 2; axis++) {
        regression->place[axis][count] = regression->place[axis][0] - 5;
        regression->place[axis][count + 1] = regression->place[axis][0] + 5;
    }
    const double *x[] = {regression->place[0], regression->place[1]};
    regression->points = repeats_group(x, 2, count + 2, regression->point) - 2;
    /* A few neighbours among scattered points are no repeats. */
    return regression->points < count && 5 * (count - regression->points) >= count;
}

/* Repeats that were found to hold nothing are no further evidence, so only the first of each stays. */
static void drop_repeats(Regression *regression)
{
    size_t kept = 0;
    for (size_t i = 0; i < regression->count; i++)
        if (regression->point[i] == kept) {
            regression->row[kept] = regression->row[i];
            regression->target[kept] = regression->target[i];
            regression->place[0][kept] = regression->place[0][i];
            regression->place[1][kept++] = regression->place[1][i];
        }
    regression->count = kept;
}

/* Subtracts each point's mean, and returns the sum of squares. Blanks and equal values become exactly 0. */
static double centre(const Regression *regression, double *values)
{
    g_autofree double *mean = g_new0(double, regression->count), *known = g_new0(double, regression->count);
    const size_t *point = regression->point;
    double squares = 0;
    for (size_t i = 0; i < regression->count; i++)
        mean[point[i]] += isfinite(values[i]) ? (values[i] - mean[point[i]]) / ++known[point[i]] : 0;
    for (size_t i = 0; i < regression->count; i++) {
        values[i] = isfinite(values[i]) ? values[i] - mean[point[i]] : 0;
        squares += values[i] * values[i];
    }
    return squares;
}

/* Among repeats, the map's terms only allow for how far the bench strayed from its set points. */
static void add_map(Regression *regression)
{
    size_t count = regression->count, bytes = count * sizeof(double);
    size_t degree =
        regression->scattered ? monomials_highest_degree(2, MAX_DEGREE, count / ROWS_PER_MAP_TERM) : 1;
    Monomial product[(MAX_DEGREE + 1) * (MAX_DEGREE + 2) / 2];
    regression->terms = regression->map_terms = monomials_list(2, degree, product);
    centre(regression, memcpy(regression->y, regression->target, bytes));
    for (size_t term = 0; term < regression->terms; term++) {
        for (size_t i = 0; i < count; i++)
            regression->term[term][i] = term < 2 ? regression->place[term][i]
                                                 : regression->term[product[term].parent][i] *
                                                       regression->term[product[term].factor][i];
        centre(regression, regression->term[term]);
    }
}

/* Of `y` on the terms from `first` on, as many as leave a degree of freedom. `residual` may be NULL. */
static Scatter fit(const Regression *regression, size_t first, const double *y, double *residual)
{
    double coefficient[MAX_TERMS] = {0};
    const double *x[MAX_TERMS] = {0};
    size_t count = regression->count, freedom = count - regression->points,
           terms = MIN(regression->terms - first, freedom - 1);
    for (size_t term = 0; term < terms; term++)
        x[term] = regression->term[first + term];
    Scatter left = {least_squares_fit(x, terms, y, NULL, count, coefficient), (double)freedom, NAN};
    if (residual)
        memcpy(residual, y, count * sizeof *y);
    for (size_t term = 0; term < terms; term++) {
        left.freedom -= coefficient[term] != 0;
        for (size_t i = 0; residual && i < count; i++)
            residual[i] -= coefficient[term] * x[term][i];
    }
    return left;
}

static double variance(Scatter scatter)
{
    return scatter.squares / scatter.freedom;
}

/* A label has a term for each level but the first. A setting has itself, its square, and its products with
 * speed and load, along which an optimum moves. */
static size_t term_count(const Regressor *regressor)
{
    return regressor->levels.count > 0 ? regressor->levels.count - 1 : SETTING_TERMS;
}

static void add_terms(Regression *regression, const Regressor *regressor)
{
    const Column *column = regressor->column;
    for (size_t kind = 0; kind < term_count(regressor) && regression->terms + 1 < MAX_TERMS; kind++) {
        double *term = regression->term[regression->terms++];
        for (size_t i = 0; i < regression->count; i++) {
            size_t row = regression->row[i];
            if (regressor->levels.count > 0)
                term[i] = column_cells_equal(column, row, regressor->levels.first_row[kind + 1]);
            else
                term[i] = column->values[row] * (kind == 0   ? 1
                                                 : kind == 1 ? column->values[row]
                                                             : regression->place[kind - 2][i]);
        }
        centre(regression, term);
    }
}

/* On the map, the chosen labels and, if wanted, the chosen settings. */
static Scatter refit(Regression *regression, const GArray *regressors, bool with_settings)
{
    regression->terms = regression->map_terms;
    for (const Regressor *at = (Regressor *)regressors->data, *end = at + regressors->len; at < end; at++)
        if (at->chosen && (with_settings || at->levels.count > 0))
            add_terms(regression, at);
    Scatter left = fit(regression, 0, regression->y, regression->residual);
    double *sizes = regression->term[regression->terms];
    for (size_t i = 0; i < regression->count; i++)
        sizes[i] = fabs(regression->residual[i]);
    left.median = quantile(sizes, regression->count, 0.5);
    return left;
}

/* Whether a column is the target under another name, such as CO₂ or air flow: beyond what speed and load
 * account for, it is in proportion to it, or to its inverse, within a tenth of the scatter. */
static bool restates_target(Regression *regression, const double *values, Scatter scatter)
{
    double *ratio = regression->term[regression->terms];
    for (int sign = -1; sign <= 1 && scatter.freedom >= MIN_FREEDOM; sign += 2) {
        size_t known = 0;
        for (size_t i = 0; i < regression->count; i++) {
            ratio[i] = log(values[regression->row[i]]) + sign * regression->target[i];
            known += isfinite(ratio[i]) != 0;
        }
        centre(regression, ratio);
        if (2 * known > regression->count && fit(regression, 0, ratio, NULL).squares < 0.01 * scatter.squares)
            return true;
    }
    return false;
}

/* The share of a regressor's variance that the map leaves. */
static double free_share(Regression *regression, const Regressor *regressor)
{
    size_t first = regression->terms, count = regressor->levels.count > 0 ? term_count(regressor) : 1;
    add_terms(regression, regressor);
    regression->terms = first;
    double all = 0, left = 0;
    for (size_t term = first; term < first + count; term++) {
        all += centre(regression, regression->term[term]) / (double)(regression->count - regression->points);
        left += variance(fit(regression, 0, regression->term[term], NULL));
    }
    return left / all;
}

/* Whether a setting moves further among the repeats than a steady reading wanders. */
static bool moves_widely(Regression *regression, const double *values)
{
    double *term = regression->term[regression->terms], size = 0;
    for (size_t i = 0; i < regression->count; i++) {
        term[i] = values[regression->row[i]];
        size += isnan(term[i]) ? 0 : term[i] * term[i];
    }
    return centre(regression, term) > WIDE_STEPS * WIDE_STEPS * size;
}

static bool has_two_levels(const Regression *regression, const Regressor *label)
{
    size_t levels = 0;
    for (size_t level = 0; level < label->levels.count; level++) {
        size_t rows = 0;
        for (size_t i = 0; i < regression->count && rows < MIN_LEVEL_ROWS; i++)
            rows += column_cells_equal(label->column, regression->row[i], label->levels.first_row[level]);
        levels += rows == MIN_LEVEL_ROWS;
    }
    return levels > 1;
}

/* Labels first. Of two that say the same, such as the fuel and the day, the one with fewer levels, or else
 * the one that is named for the fuel. */
static int by_precedence(const void *left, const void *right)
{
    const Regressor *a = left, *b = right;
    if (a->levels.count == 0 || b->levels.count == 0)
        return (a->levels.count == 0) - (b->levels.count == 0);
    return a->levels.count != b->levels.count ? (int)a->levels.count - (int)b->levels.count
                                              : heading_mentions(b->column->name, QUANTITY_FUEL) -
                                                    heading_mentions(a->column->name, QUANTITY_FUEL);
}

static GArray *list_regressors(Regression *regression, const Dataset *dataset)
{
    const Table *table = dataset->table;
    GArray *regressors = g_array_new(FALSE, FALSE, sizeof(Regressor));
    Scatter total = fit(regression, 0, regression->y, NULL);
    for (size_t i = 0; i < table->columns->len; i++) {
        Column *column = table_column(table, i);
        Regressor regressor = {.column = column};
        bool stated = role_is_stated(dataset, column), wanted = false;
        if (column->role == ROLE_GROUP || (!stated && may_be_group(column))) {
            regressor.levels = column_levels(column, table->rows, dataset->excluded);
            regressor.chosen = column->role == ROLE_GROUP;
            wanted = has_two_levels(regression, &regressor);
        } else if (column->role == ROLE_SETTING) {
            bool restates = !stated && restates_target(regression, column->values, total);
            /* Only repeats prove it: a polynomial may leave the same error in both. */
            column->role = restates && !regression->scattered ? ROLE_RESPONSE : ROLE_SETTING;
            wanted = !restates;
        }
        double share = wanted && regression->scattered ? free_share(regression, &regressor) : 1;
        regressor.is_free = share > FREE_SHARE;
        if (wanted &&
            (regressor.is_free || regressor.chosen ||
             (share > MIN_FREE_SHARE && (regressor.levels.count > 0 || regression->count >= MANY_ROWS))))
            g_array_append_val(regressors, regressor);
    }
    g_array_sort(regressors, by_precedence);
    return regressors;
}

/* Chooses each regressor that explains twice what chance would. */
static void select_forward(Regression *regression, const GArray *regressors)
{
    const Scatter total = refit(regression, regressors, true);
    Scatter left = total;
    /* Twice: a weak setting shows only once the strong ones are out of the way. */
    for (size_t turn = 0; turn < 2 * (size_t)regressors->len; turn++) {
        Regressor *regressor = &g_array_index(regressors, Regressor, turn % regressors->len);
        size_t before = regression->terms;
        if (regressor->chosen || before + term_count(regressor) >= MAX_TERMS)
            continue;
        /* Against the residual, which is cheap however many were chosen before. */
        add_terms(regression, regressor);
        Scatter alone = fit(regression, before, regression->residual, NULL);
        double gain = left.squares - alone.squares,
               terms = (double)(regression->count - regression->points) - alone.freedom;
        regression->terms = before;
        regressor->chosen =
            gain > 0.002 * total.squares && gain * (left.freedom - terms) > 2 * terms * alone.squares;
        if (regressor->chosen)
            left = refit(regression, regressors, true);
    }
}

/* Whether `columns` of the `candidates` explain enough to matter, and more than picking among those would. */
static bool is_significant(const Regression *regression, Scatter without, Scatter with, size_t columns,
                           size_t candidates)
{
    double evidence = with.freedom * log(without.squares / fmax(with.squares, 1e-12 * without.squares));
    double penalty =
        MIN_EVIDENCE + (without.freedom - with.freedom) + 2 * (double)columns * log((double)candidates);
    double min_effect = regression->scattered ? WIDE_SCATTER / 2 : MIN_SCATTER;
    return evidence > penalty && variance(without) - variance(with) > min_effect * min_effect;
}

static bool shows_all_over(const Regression *regression, Scatter without, Scatter with)
{
    return !regression->scattered || with.median < MEDIAN_SHARE * without.median;
}

/* Most of the scatter; or, among repeats, more than a bench scatters, however much else is unexplained. */
static bool explains_much(const Regression *regression, Scatter without, Scatter with)
{
    double explained = variance(without) - variance(with);
    return explained > variance(with) || (!regression->scattered && explained > WIDE_SCATTER * WIDE_SCATTER);
}

/* Keeps each label that the other regressors cannot replace, and the settings if together they explain much
 * of what is left. Returns how many regressors that is. */
static size_t select_backward(Regression *regression, const GArray *regressors)
{
    Regressor *first = (Regressor *)regressors->data, *end = first + regressors->len;
    size_t labels = 0, settings = 0;
    for (Regressor *at = first; at < end; at++) {
        if (at->chosen && at->levels.count > 0 && at->column->role != ROLE_GROUP) {
            Scatter with = refit(regression, regressors, true);
            at->chosen = false;
            Scatter without = refit(regression, regressors, true);
            at->chosen = is_significant(regression, without, with, 1, regressors->len) &&
                         (at->is_free || shows_all_over(regression, without, with));
        }
        *(at->levels.count > 0 ? &labels : &settings) += at->chosen;
    }
    Scatter with = refit(regression, regressors, true), without = refit(regression, regressors, false);
    bool swept = explains_much(regression, without, with) && shows_all_over(regression, without, with) &&
                 is_significant(regression, without, with, settings, regressors->len);
    for (Regressor *at = first; at < end; at++)
        at->chosen &= swept || at->levels.count > 0;
    return labels + (swept ? settings : 0);
}

/* A few repeats prove nothing by statistics. But where both BSFC and a column that explains it move further
 * than a bench lets them, they were meant to. A label counts only where no setting does. */
static void select_evident(Regression *regression, const GArray *regressors)
{
    regression->terms = 0;
    const Scatter total = fit(regression, 0, regression->y, NULL);
    bool wide = total.freedom <= FEW_REPEATS && variance(total) >= WIDE_SCATTER * WIDE_SCATTER, found = false;
    for (size_t i = regressors->len; wide && i-- > 0; regression->terms = 0) {
        Regressor *regressor = &g_array_index(regressors, Regressor, i);
        bool moves =
            regressor->levels.count > 0 ? !found : moves_widely(regression, regressor->column->values);
        add_terms(regression, regressor);
        regressor->chosen = moves && variance(fit(regression, 0, regression->y, NULL)) < variance(total) / 2;
        found |= regressor->chosen;
    }
}

static GStrv explain(Regression *regression, const Dataset *dataset)
{
    add_map(regression);
    g_autoptr(GArray) regressors = list_regressors(regression, dataset);
    if (regressors->len == 0)
        return NULL;
    select_forward(regression, regressors);
    if (select_backward(regression, regressors) == 0 && !regression->scattered)
        select_evident(regression, regressors);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    bool swept = false;
    for (const Regressor *at = (Regressor *)regressors->data, *end = at + regressors->len; at < end; at++)
        if (at->chosen && at->levels.count > 0) {
            at->column->role = ROLE_GROUP;
        } else if (at->chosen) {
            g_strv_builder_add(names, at->column->name);
            swept = true;
        }
    return swept ? g_strv_builder_end(names) : NULL;
}

/* The last resort among repeats: a column such as Test, Date or a numbered Fuel, which as a rule is only
 * bookkeeping. So it must move BSFC far, and in most rows. */
static void promote_note(Regression *regression, const Dataset *dataset)
{
    const double min_variance = 0.03 * 0.03; /* more than a bench drifts from day to day */
    const Table *table = dataset->table;
    g_autoptr(GArray) one = g_array_sized_new(FALSE, TRUE, sizeof(Regressor), 1);
    const Scatter without = refit(regression, one, true);
    Regressor *label = (Regressor *)g_array_set_size(one, 1)->data;
    for (size_t i = 0; i < table->columns->len && variance(without) > min_variance; i++) {
        Column *column = table_column(table, i);
        if (role_is_stated(dataset, column) || !may_hide_group(column, table->rows))
            continue;
        *label = (Regressor){column, column_levels(column, table->rows, dataset->excluded), .chosen = true};
        if (!has_two_levels(regression, label))
            continue;
        Scatter with = refit(regression, one, true);
        if (variance(without) - variance(with) > min_variance &&
            with.median < MEDIAN_SHARE * without.median &&
            is_significant(regression, without, with, 1, table->columns->len)) {
            column->role = ROLE_GROUP;
            return;
        }
    }
}

GStrv sweep_find(Dataset *dataset)
{
    g_autofree Regression *regression = g_new0(Regression, 1);
    take_samples(regression, dataset);
    size_t bytes = MAX_TERMS * regression->count * sizeof(double);
    memory_take(bytes);
    g_autofree double *terms = g_malloc(bytes);
    for (size_t term = 0; terms && term < MAX_TERMS; term++)
        regression->term[term] = terms + term * regression->count;
    if (find_repeats(regression)) {
        GStrv settings = explain(regression, dataset);
        if (settings)
            return settings;
        if (!first_in_role(dataset->table, ROLE_GROUP))
            promote_note(regression, dataset);
        drop_repeats(regression);
    }
    memset(regression->point, 0, sizeof regression->point);
    regression->points = 1;
    regression->scattered = true;
    return regression->count >= 2 * (size_t)ROWS_PER_MAP_TERM ? explain(regression, dataset) : NULL;
}
