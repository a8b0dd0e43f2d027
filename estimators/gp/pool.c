#include "estimators/gp/pool.h"

#include "base/numeric.h"
#include "estimators/gp/outliers.h"

#include <math.h>
#include <string.h>

enum {
    MIN_CAPACITY = 2000,
    SITES_PER_INPUT = 1000,
    MIN_POOLED_SITES = 5, /* from which the usual scatter can be told */
};

static const double NORMAL_75 = 1.15; /* the deviations that hold 75 % of a normal distribution */

size_t pool_capacity(size_t inputs)
{
    return (size_t)fmin(fmax(SITES_PER_INPUT * inputs, MIN_CAPACITY), MAX_SITES);
}

static bool find_centres(Points *centres, const Points *points, const size_t *site_of, size_t sites,
                         Arena *arena)
{
    *centres = *points;
    centres->rows = sites;
    double *seen = ARENA_UNSET(arena, double, sites);
    for (size_t input = 0; input < points->inputs; input++) {
        double *x = ARENA_NEW(arena, double, sites), *unit = ARENA_NEW(arena, double, sites);
        if (arena->failed)
            return false;
        memset(seen, 0, sites * sizeof *seen);
        for (size_t row = 0; row < points->rows; row++) {
            size_t site = site_of[row];
            double share = 1 / ++seen[site];
            x[site] += share * (points->x[input][row] - x[site]);
            unit[site] += share * (points->unit[input][row] - unit[site]);
        }
        centres->x[input] = x;
        centres->unit[input] = unit;
    }
    return !arena->failed;
}

/* Returns the number of sites, or 0 without memory. A group is never cut. */
static size_t assign_cells(size_t *site_of, const Samples *samples, const double *importance)
{
    SCRATCH(scratch);
    Points groups;
    Partition cells;
    size_t *cell_of = ARENA_UNSET(&scratch, size_t, samples->groups);
    if (!find_centres(&groups, &samples->points, samples->group, samples->groups, &scratch) ||
        !partition_points(&cells, &groups, importance, 1, pool_capacity(groups.inputs), &scratch))
        return 0;
    for (size_t cell = 0; cell < cells.count; cell++)
        for (size_t i = 0; i < cells.cell[cell].count; i++)
            cell_of[cells.cell[cell].members[i]] = cell;
    for (size_t row = 0; row < samples->points.rows; row++)
        site_of[row] = cell_of[samples->group[row]];
    return cells.count;
}

static void list_rows(Pool *pool, size_t rows, size_t sites)
{
    for (size_t row = 0; row < rows; row++)
        pool->start[pool->site_of[row]]++;
    for (size_t site = 1; site <= sites; site++)
        pool->start[site] += pool->start[site - 1];
    for (size_t row = rows; row-- > 0;)
        pool->row[--pool->start[pool->site_of[row]]] = row;
}

bool pool_init(Pool *pool, const Frame *frame, const Samples *samples, const double *importance,
               Arena *scratch)
{
    size_t rows = samples->points.rows, sites = samples->groups;
    *pool = (Pool){.site_of = ARENA_UNSET(scratch, size_t, rows),
                   .row = ARENA_UNSET(scratch, size_t, rows),
                   .doubted = ARENA_NEW(scratch, bool, rows)};
    if (scratch->failed)
        return false;
    if (sites > pool_capacity(frame->inputs))
        sites = assign_cells(pool->site_of, samples, importance);
    else
        memcpy(pool->site_of, samples->group, rows * sizeof *pool->site_of);
    pool->start = ARENA_NEW(scratch, size_t, sites + 1);
    pool->sites.value = ARENA_NEW(scratch, double, sites);
    pool->sites.scatter = ARENA_NEW(scratch, double, sites);
    pool->sites.aside = ARENA_NEW(scratch, bool, sites);
    if (sites == 0 || !find_centres(&pool->centres, &samples->points, pool->site_of, sites, scratch))
        return false;
    list_rows(pool, rows, sites);
    return features_at(&pool->sites.features, frame, &pool->centres, scratch);
}

/* The rows of one site, in units of its magnitude. */
typedef struct {
    size_t count;
    const size_t *row;
    double magnitude, median;
    double mean, squares; /* of those that are kept; the squares are about the mean */
    size_t kept;
} SiteRows;

/* Finds each site's median, and returns the variance that is usual within a site, whatever the mistakes. */
static double usual_variance(SiteRows *all, size_t sites, const double *excess, double *work, double *found)
{
    size_t pooled = 0;
    for (SiteRows *rows = all; rows < all + sites; rows++) {
        for (size_t i = 0; i < rows->count; i++)
            work[i] = excess[rows->row[i]] / rows->magnitude;
        rows->median = quantile(work, rows->count, 0.5);
        if (rows->count == 1)
            continue;
        for (size_t i = 0; i < rows->count; i++)
            work[i] = fabs(work[i] - rows->median);
        double deviation = quantile(work, rows->count, 0.75) / NORMAL_75;
        found[pooled++] = deviation * deviation * rows->count / (rows->count - 1);
    }
    return pooled < MIN_POOLED_SITES ? 0 : quantile(found, pooled, 0.5);
}

static void summarise(SiteRows *rows, const double *excess, const bool *skipped)
{
    for (size_t i = 0; i < rows->count; i++) {
        if (skipped && skipped[rows->row[i]])
            continue;
        double value = excess[rows->row[i]] / rows->magnitude, step = value - rows->mean;
        rows->mean += step / ++rows->kept;
        rows->squares += step * (value - rows->mean);
    }
}

/* Returns whether a majority agrees. If so, only it is kept. */
static bool outvote_mistakes(SiteRows *rows, const double *excess, double variance, bool *doubted)
{
    size_t doubts = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Verdict verdict = {excess[rows->row[i]] / rows->magnitude - rows->median, variance};
        doubts += doubted[rows->row[i]] = grossness(verdict, 1) > 1;
    }
    bool agreed = 2 * doubts < rows->count;
    summarise(rows, excess, agreed ? doubted : NULL);
    return agreed;
}

bool pool_average(Pool *pool, const double *site_guess, const double *row_excess)
{
    SCRATCH(scratch);
    Sites *sites = &pool->sites;
    size_t count = sites->features.places;
    const double *magnitude = feature_column(&sites->features, FEATURE_MAGNITUDE);
    SiteRows *all = ARENA_UNSET(&scratch, SiteRows, count);
    double *work = ARENA_UNSET(&scratch, double, pool->start[count]);
    double *found = ARENA_UNSET(&scratch, double, count);
    if (scratch.failed)
        return false;
    for (size_t site = 0; site < count; site++)
        all[site] = (SiteRows){.count = pool->start[site + 1] - pool->start[site],
                               .row = pool->row + pool->start[site],
                               .magnitude = magnitude[site]};

    double usual = usual_variance(all, count, row_excess, work, found), squares = 0;
    size_t freedom = 0, pooled = 0;
    for (size_t site = 0; site < count; site++) {
        SiteRows *rows = &all[site];
        bool agreed = outvote_mistakes(rows, row_excess, usual, pool->doubted);
        sites->value[site] = site_guess[site] + rows->mean * rows->magnitude;
        /* Rows that contradict each other leave it to the neighbours. */
        sites->scatter[site] = agreed ? 0 : rows->squares / rows->kept;
        if (agreed && rows->kept > 1) {
            squares += rows->squares;
            freedom += rows->kept - 1;
            pooled++;
        }
    }
    double variance = freedom ? squares / freedom : 0;
    for (size_t site = 0; site < count; site++) {
        /* The scatter of a row that stands alone is part of the kernel's noise. */
        sites->scatter[site] += all[site].count > 1 ? variance / all[site].kept : 0;
        sites->scatter[site] *= magnitude[site] * magnitude[site];
    }
    pool->scatter = variance * pooled / count;
    return true;
}
