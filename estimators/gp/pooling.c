#include "estimators/gp/pooling.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MIN_CAPACITY = 2000,    /* an exact fit to so many is still quick */
    SITES_PER_INPUT = 1000, /* cells are coarser the more inputs there are */
    MIN_POOLED_SITES = 5,   /* from which the usual scatter can be told */
};

static const double NORMAL_75 = 1.15; /* the deviations that hold 75 % of a normal distribution */

/* A cell that is not to be cut has no spread. */
static PartitionCell describe_cell(const Points *points, const double *importance, size_t *members,
                                   size_t count, size_t capacity)
{
    PartitionCell cell = {.count = count, .members = members};
    for (size_t input = 0; count > capacity && input < points->inputs; input++) {
        const double *unit = points->unit[input];
        double origin = unit[members[0]], sum = 0, squares = 0;
        for (size_t i = 0; i < count; i++) {
            double step = unit[members[i]] - origin;
            sum += step;
            squares += step * step;
        }
        double spread =
            (squares - sum * sum / count) * (importance ? importance[input] * importance[input] : 1);
        if (spread > cell.spread)
            cell = (PartitionCell){count, members, input, origin + sum / count, spread};
    }
    return cell;
}

/* Moves the members below the middle to the front, and counts them. */
static size_t cut(const Points *points, const PartitionCell *cell)
{
    size_t below = 0;
    for (size_t i = 0; i < cell->count; i++) {
        size_t member = cell->members[i];
        cell->members[i] = cell->members[below];
        cell->members[below] = member;
        below += points->unit[cell->axis][member] < cell->middle;
    }
    return below;
}

bool partition_points(Partition *partition, const Points *points, const double *importance, size_t capacity,
                      size_t max_cells, Arena *arena)
{
    size_t *members = ARENA_UNSET(arena, size_t, points->rows);
    PartitionCell *cells = ARENA_UNSET(arena, PartitionCell, max_cells);
    if (arena->failed)
        return false;
    for (size_t row = 0; row < points->rows; row++)
        members[row] = row;
    cells[0] = describe_cell(points, importance, members, points->rows, capacity);
    size_t count = 1;
    while (count < max_cells) {
        PartitionCell *widest = cells;
        for (size_t i = 1; i < count; i++)
            if (cells[i].spread > widest->spread)
                widest = &cells[i];
        if (widest->spread == 0)
            break;
        size_t below = cut(points, widest);
        if (below == 0 || below == widest->count) { /* its points differ by rounding alone */
            widest->spread = 0;
            continue;
        }
        cells[count++] =
            describe_cell(points, importance, widest->members + below, widest->count - below, capacity);
        *widest = describe_cell(points, importance, widest->members, below, capacity);
    }
    *partition = (Partition){count, cells};
    return true;
}

size_t pooling_capacity(size_t inputs)
{
    return (size_t)fmin(fmax(SITES_PER_INPUT * inputs, MIN_CAPACITY), MAX_SITES);
}

static bool find_centres(Points *centres, const Points *points, const size_t *site_of, size_t sites,
                         Arena *arena)
{
    *centres = *points;
    centres->rows = sites;
    double *seen = ARENA_UNSET(arena, double, sites);
    for (size_t column = 0; column < points_columns(points); column++) {
        const double **values = points_column(centres, column);
        double *mean = ARENA_NEW(arena, double, sites);
        if (arena->failed)
            return false;
        memset(seen, 0, sites * sizeof *seen);
        for (size_t row = 0; row < points->rows; row++)
            mean[site_of[row]] += ((*values)[row] - mean[site_of[row]]) / ++seen[site_of[row]];
        *values = mean;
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
        !partition_points(&cells, &groups, importance, 1, pooling_capacity(groups.inputs), &scratch))
        return 0;
    for (size_t cell = 0; cell < cells.count; cell++)
        for (size_t i = 0; i < cells.cell[cell].count; i++)
            cell_of[cells.cell[cell].members[i]] = cell;
    for (size_t row = 0; row < samples->points.rows; row++)
        site_of[row] = cell_of[samples->group[row]];
    return cells.count;
}

static void list_rows(Pooling *pooling, size_t rows, size_t sites)
{
    for (size_t row = 0; row < rows; row++)
        pooling->start[pooling->site_of[row]]++;
    for (size_t site = 1; site <= sites; site++)
        pooling->start[site] += pooling->start[site - 1];
    for (size_t row = rows; row-- > 0;)
        pooling->row[--pooling->start[pooling->site_of[row]]] = row;
}

bool pooling_init(Pooling *pooling, const Basis *basis, const Samples *samples, const double *importance,
                  Arena *scratch)
{
    size_t rows = samples->points.rows, sites = samples->groups;
    *pooling = (Pooling){.site_of = ARENA_UNSET(scratch, size_t, rows),
                         .row = ARENA_UNSET(scratch, size_t, rows),
                         .outvoted = ARENA_NEW(scratch, bool, rows)};
    if (scratch->failed)
        return false;
    if (sites > pooling_capacity(basis->inputs))
        sites = assign_cells(pooling->site_of, samples, importance);
    else
        memcpy(pooling->site_of, samples->group, rows * sizeof *pooling->site_of);
    pooling->start = ARENA_NEW(scratch, size_t, sites + 1);
    pooling->sites.value = ARENA_NEW(scratch, double, sites);
    pooling->sites.scatter = ARENA_NEW(scratch, double, sites);
    pooling->sites.excluded = ARENA_NEW(scratch, bool, sites);
    if (sites == 0 || !find_centres(&pooling->centres, &samples->points, pooling->site_of, sites, scratch))
        return false;
    list_rows(pooling, rows, sites);
    return features_at(&pooling->sites.features, basis, &pooling->centres, scratch);
}

/* The rows of one site, in units of its magnitude. */
typedef struct {
    size_t count;
    const size_t *row;
    double magnitude, median;
    double mean, squares; /* of those that are kept; the squares are about the mean */
    size_t kept;
} PooledRows;

/* Finds each site's median, and returns the variance that is usual within a site, whatever the mistakes. */
static double usual_variance(PooledRows *all, size_t sites, const double *excess, double *work, double *found)
{
    size_t pooled = 0;
    for (PooledRows *rows = all; rows < all + sites; rows++) {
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

static void summarise(PooledRows *rows, const double *excess, const bool *skipped)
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
static bool outvote_mistakes(PooledRows *rows, const double *excess, double variance, bool *outvoted)
{
    size_t dissenters = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double error = excess[rows->row[i]] / rows->magnitude - rows->median;
        dissenters += outvoted[rows->row[i]] = outlier_score(error, sqrt(variance), 1) > 1;
    }
    bool agreed = 2 * dissenters < rows->count;
    summarise(rows, excess, agreed ? outvoted : NULL);
    return agreed;
}

bool pooling_average(Pooling *pooling, const double *site_guess, const double *row_excess)
{
    SCRATCH(scratch);
    Observations *sites = &pooling->sites;
    size_t count = sites->features.rows;
    const double *magnitude = feature_column(&sites->features, FEATURE_MAGNITUDE);
    PooledRows *all = ARENA_UNSET(&scratch, PooledRows, count);
    double *work = ARENA_UNSET(&scratch, double, pooling->start[count]);
    double *found = ARENA_UNSET(&scratch, double, count);
    if (scratch.failed)
        return false;
    for (size_t site = 0; site < count; site++)
        all[site] = (PooledRows){.count = pooling->start[site + 1] - pooling->start[site],
                                 .row = pooling->row + pooling->start[site],
                                 .magnitude = magnitude[site]};

    double usual = usual_variance(all, count, row_excess, work, found), squares = 0;
    size_t freedom = 0, pooled = 0;
    for (size_t site = 0; site < count; site++) {
        PooledRows *rows = &all[site];
        bool agreed = outvote_mistakes(rows, row_excess, usual, pooling->outvoted);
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
    pooling->scatter = variance * pooled / count;
    return true;
}
