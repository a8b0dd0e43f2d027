#include "estimators/classic/sites.h"

#include "base/key_index.h"

#include <math.h>

enum {
    LARGEST_DIVIDED_GROUP = 64, /* rows; a larger one is a log of one operating point */
    /* With many inputs a k-d tree prunes little, and a search reads most of the sites. */
    FEW_INPUTS = 10,
    MAX_SITES_IN_MANY_INPUTS = 50000,
};

/* Of an input's range: finer than a bench sets it, and coarser than a file rounds it. */
static const double SAME_POINT = 2e-5;

bool sites_check(const Samples *samples, const Params *params, Fault *fault)
{
    (void)params;
    size_t inputs = samples->points.inputs;
    if (inputs > FEW_INPUTS && samples->groups > MAX_SITES_IN_MANY_INPUTS)
        return fault_set(
            fault, FAULT_UNUSABLE,
            "With over %d inputs this method takes at most %d distinct points, not %zu. Use fewer "
            "inputs, or the method rf.",
            FEW_INPUTS, MAX_SITES_IN_MANY_INPUTS, samples->groups);
    return samples->points.rows < KDTREE_MAX_POINTS ||
           fault_set(fault, FAULT_UNUSABLE,
                     "This method takes fewer than %d rows. Average the repeats first.", KDTREE_MAX_POINTS);
}

double sites_search_seconds(size_t sites, size_t inputs, size_t neighbours)
{
    double read = fmin((double)sites, (double)(KDTREE_LEAF + 2 * neighbours) * pow(1.8, (double)inputs));
    return 3e-7 + read * 5e-10 * (double)inputs;
}

Cost sites_cost(size_t rows, size_t groups, size_t inputs, size_t neighbours)
{
    double searches = fmin((double)rows, (double)groups * LARGEST_DIVIDED_GROUP);
    return (Cost){
        .bytes = (double)rows * (100 + 8 * (double)inputs),
        .seconds =
            3e-7 * (double)rows + searches * sites_search_seconds((size_t)searches, inputs, neighbours),
    };
}

/* An interpolator must pass through points that differ a little, so its sites are finer than the groups of
 * repeats.h. Rows of one group are one site if they lie in one cell of a fine lattice about the group's first
 * row. */
static uint64_t site_key(const Points *points, size_t row, size_t first_row)
{
    uint64_t key = key_extend(0, first_row);
    for (size_t input = 0; input < points->inputs; input++) {
        const double *unit = points->unit[input];
        key = key_extend(key, (uint64_t)llround((unit[row] - unit[first_row]) / SAME_POINT));
    }
    return key;
}

/* Numbers the sites in order of appearance. Returns their count, or 0 without memory. */
static size_t number_sites(const Samples *samples, bool whole_groups, size_t *site_of)
{
    size_t rows = samples->points.rows;
    SCRATCH(scratch);
    KeyIndex index = key_index_new(rows, &scratch);
    struct Group {
        size_t first_row, rows;
    } *groups = ARENA_NEW(&scratch, struct Group, samples->groups);
    if (scratch.failed)
        return 0;
    for (size_t row = rows; row-- > 0;) {
        groups[samples->group[row]].first_row = row;
        groups[samples->group[row]].rows++;
    }
    for (size_t row = 0; row < rows; row++) {
        struct Group group = groups[samples->group[row]];
        bool whole = whole_groups || group.rows > LARGEST_DIVIDED_GROUP;
        site_of[row] =
            key_index_add(&index, site_key(&samples->points, whole ? group.first_row : row, group.first_row));
    }
    return index.count;
}

/* Welford's update, which keeps the scatter accurate. */
static void average_repeats(DataSites *sites, SiteMembership *membership, const Samples *samples)
{
    for (size_t row = 0; row < samples->points.rows; row++) {
        size_t site = membership->site_of[row];
        double share = 1 / ++sites->repeats[site], miss = samples->y[row] - sites->y[site];
        sites->y[site] += share * miss;
        membership->scatter += miss * (samples->y[row] - sites->y[site]);
        for (size_t input = 0; input < samples->points.inputs; input++)
            sites->tree.x[input][site] +=
                share * (samples->points.unit[input][row] - sites->tree.x[input][site]);
    }
}

bool sites_gather(DataSites *sites, SiteMembership *membership, const Samples *samples, size_t max_rows,
                  Arena *arena, Arena *scratch, Fault *fault)
{
    size_t rows = samples->points.rows, inputs = samples->points.inputs;
    *membership = (SiteMembership){.site_of = ARENA_UNSET(scratch, size_t, rows)};
    size_t count = scratch->failed ? 0 : number_sites(samples, rows > max_rows, membership->site_of);
    membership->group_of = ARENA_UNSET(scratch, size_t, count);
    sites->y = ARENA_UNSET(arena, double, count);
    sites->repeats = ARENA_UNSET(arena, double, count);
    SCRATCH(own);
    DataSites unordered = {.y = ARENA_NEW(&own, double, count), .repeats = ARENA_NEW(&own, double, count)};
    for (size_t input = 0; input < inputs; input++)
        unordered.tree.x[input] = ARENA_NEW(&own, double, count);
    size_t *renumbered = ARENA_UNSET(&own, size_t, count);
    if (count == 0 || own.failed || scratch->failed)
        return fault_no_memory(fault);

    average_repeats(&unordered, membership, samples);
    if (!kdtree_build(&sites->tree, (const double *const *)unordered.tree.x, inputs, count, arena))
        return fault_no_memory(fault);
    for (size_t site = 0; site < count; site++) {
        size_t before = sites->tree.row[site];
        sites->y[site] = unordered.y[before];
        sites->repeats[site] = unordered.repeats[before];
        renumbered[before] = site;
    }
    for (size_t row = 0; row < rows; row++) {
        membership->site_of[row] = renumbered[membership->site_of[row]];
        membership->group_of[membership->site_of[row]] = samples->group[row];
    }
    return true;
}

void sites_archive(DataSites *sites, size_t inputs, Archive *archive)
{
    kdtree_archive_points(&sites->tree, inputs, archive);
    ARCHIVE_ARRAY(archive, sites->y, sites->tree.count);
    ARCHIVE_ARRAY(archive, sites->repeats, sites->tree.count);
    kdtree_archive_nodes(&sites->tree, archive);
}

void sites_point_of(const Points *points, size_t row, double point[MAX_INPUTS])
{
    for (size_t input = 0; input < points->inputs; input++)
        point[input] = points->unit[input][row];
}
