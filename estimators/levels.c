#include "estimators/levels.h"

#include "base/arena.h"
#include "base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    QUANTILE_LEVELS = 9,
    GAP_STEPS = 16,
    MIN_LEVEL_ROWS = 2, /* on average: a set point is visited more than once */
};

static const double GAP_FACTOR = 0.7; /* from one gap that is tried to the next */
/* Every level counts as this much wider than it is, as a share of the range. So the steps of a rounded
 * reading do not pass for set points. */
static const double BLUR = 0.005;
/* A cluster with less than this share of the rows that its neighbours have consists of strays. */
static const double STRAY_SHARE = 0.1;
/* The most that a level's deviation may be of the way to the next. Even scatter has at least 0.29. */
static const double LOOSEST_LEVEL = 0.25;

/* Runs of sorted values: run i is values[start[i]] up to values[start[i + 1]]. */
typedef struct {
    const double *values;
    size_t total, count;
    size_t *start;
} Runs;

static double gap_before(const Runs *runs, size_t index)
{
    return index == 0 || index == runs->total ? INFINITY : runs->values[index] - runs->values[index - 1];
}

static void cut_at_gaps(Runs *runs, double parting)
{
    runs->count = 0;
    for (size_t i = 0; i < runs->total; i++)
        if (gap_before(runs, i) > parting)
            runs->start[runs->count++] = i;
    runs->start[runs->count] = runs->total;
}

static size_t run_rows(const Runs *runs, size_t run)
{
    return runs->start[run + 1] - runs->start[run];
}

/* Joins each run of strays, such as points logged on the way between set points, to its nearer neighbour. */
static void absorb_strays(Runs *runs)
{
    double usual_rows = 0; /* of the run that a row is in, on average */
    for (size_t run = 0; run < runs->count; run++)
        usual_rows += (double)run_rows(runs, run) * run_rows(runs, run) / runs->total;
    for (size_t run = 0; run < runs->count;) {
        if (run_rows(runs, run) >= STRAY_SHARE * usual_rows) {
            run++;
            continue;
        }
        bool down = gap_before(runs, runs->start[run]) <= gap_before(runs, runs->start[run + 1]);
        size_t cut = down ? run : run + 1;
        memmove(&runs->start[cut], &runs->start[cut + 1], (runs->count-- - cut) * sizeof *runs->start);
    }
}

static void cut_at_quantiles(Runs *runs)
{
    size_t min_rows = runs->total / QUANTILE_LEVELS;
    if (min_rows < MIN_LEVEL_ROWS)
        min_rows = MIN_LEVEL_ROWS;
    runs->count = 1;
    for (size_t i = 1; i + min_rows <= runs->total && runs->count < QUANTILE_LEVELS; i++) {
        bool due = i >= runs->count * runs->total / QUANTILE_LEVELS;
        if (due && i - runs->start[runs->count - 1] >= min_rows && gap_before(runs, i) > 0)
            runs->start[runs->count++] = i;
    }
    runs->start[runs->count] = runs->total;
}

static Levels describe(const Runs *runs, bool continuous)
{
    Levels levels = {.count = runs->count, .continuous = continuous};
    for (size_t run = 0; run < runs->count; run++) {
        const double *values = runs->values + runs->start[run];
        size_t rows = run_rows(runs, run);
        levels.centre[run] = moments_of(values, rows).mean;
        levels.top[run] = values[rows - 1];
        levels.rows[run] = rows;
    }
    return levels;
}

/* The worst ratio of a run's deviation to the way to its nearer neighbour. */
static double looseness(const Runs *runs, double blur)
{
    if (runs->count < 2 || runs->count > MAX_LEVELS || runs->count * MIN_LEVEL_ROWS > runs->total)
        return INFINITY;
    Levels levels = describe(runs, false);
    double worst = 0;
    for (size_t run = 0; run < runs->count; run++) {
        double centre = levels.centre[run];
        double squares = moments_of(runs->values + runs->start[run], levels.rows[run]).squares;
        double below = run > 0 ? centre - levels.centre[run - 1] : INFINITY;
        double above = run + 1 < runs->count ? levels.centre[run + 1] - centre : INFINITY;
        worst = fmax(worst, (sqrt(squares / levels.rows[run]) + blur) / fmin(below, above));
    }
    return worst;
}

/* Cuts at ever smaller gaps, and keeps the cut with the tightest levels. */
static bool find_set_points(Runs *runs, Levels *levels)
{
    double range = runs->values[runs->total - 1] - runs->values[0], tightest = LOOSEST_LEVEL;
    for (int step = 1; step <= GAP_STEPS; step++) {
        cut_at_gaps(runs, range * pow(GAP_FACTOR, step));
        absorb_strays(runs);
        double loose = looseness(runs, BLUR * range);
        if (loose < tightest) {
            tightest = loose;
            *levels = describe(runs, false);
        }
    }
    return tightest < LOOSEST_LEVEL;
}

bool levels_find(const double *values, size_t count, Levels *levels, Fault *fault)
{
    SCRATCH(scratch);
    double *sorted = ARENA_UNSET(&scratch, double, count);
    Runs runs = {.values = sorted, .total = count, .start = ARENA_NEW(&scratch, size_t, count + 1)};
    if (scratch.failed)
        return fault_no_memory(fault);
    memcpy(sorted, values, count * sizeof *sorted);
    sort_numbers(sorted, count);

    if (!find_set_points(&runs, levels)) {
        cut_at_quantiles(&runs);
        *levels = describe(&runs, true);
    }
    return true;
}

size_t levels_index(const Levels *levels, double value)
{
    size_t level = 0;
    while (level + 1 < levels->count && value > levels->top[level])
        level++;
    return level;
}
