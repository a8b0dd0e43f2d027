/* Gathers the sites and builds their tree; nearest.c searches it. */
#include "estimators/classic/sites.h"

#include "base/key_index.h"
#include "base/random.h"

#include <math.h>

enum {
    LARGEST_DIVIDED_GROUP = 64, /* rows; a larger one is a log of one operating point */
    SPREAD_PROBES = 32,
    /* With many inputs a k-d tree prunes little, and a search reads most of the sites. */
    FEW_INPUTS = 10,
    MAX_SITES_IN_MANY_INPUTS = 50000,
};

static const double SAME_PLACE = 2e-5; /* of an input's range */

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
    return samples->points.rows < MAX_SITES ||
           fault_set(fault, FAULT_UNUSABLE,
                     "This method takes fewer than %d rows. Average the repeats first.", MAX_SITES);
}

double sites_search_seconds(size_t sites, size_t inputs, size_t neighbours)
{
    double read = fmin((double)sites, (double)(LEAF_SITES + 2 * neighbours) * pow(1.8, (double)inputs));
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

/* Rows of one group are one site if they lie in one cell of a fine lattice about the group's first row. */
static uint64_t place_key(const Points *points, size_t row, size_t first_row)
{
    uint64_t key = random_stream(0, first_row).state;
    for (size_t input = 0; input < points->inputs; input++) {
        const double *unit = points->unit[input];
        key = random_stream(key, (uint64_t)llround((unit[row] - unit[first_row]) / SAME_PLACE)).state;
    }
    return key;
}

/* Numbers the sites in order of appearance. Returns their count, or 0 without memory. */
static size_t find_repeats(const Samples *samples, bool whole_groups, size_t *site_of)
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
        site_of[row] = key_index_add(
            &index, place_key(&samples->points, whole ? group.first_row : row, group.first_row));
    }
    return index.count;
}

static size_t node_count(size_t sites)
{
    size_t leaves = 1;
    while (leaves * LEAF_SITES < sites)
        leaves *= 2;
    return leaves - 1;
}

typedef struct {
    double key;
    size_t site;
} Keyed;

/* Quickselect: no key before items[count / 2] is greater than it, and none after is less. */
static void select_median(Keyed *items, size_t count)
{
    Random random = {count};
    ptrdiff_t middle = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = items[low + random_below(&random, high - low + 1)].key;
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (items[i].key < pivot)
                i++;
            while (items[j].key > pivot)
                j--;
            if (i <= j) {
                Keyed swapped = items[i];
                items[i++] = items[j];
                items[j--] = swapped;
            }
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
}

static size_t widest_input(const Sites *sites, const Keyed *items, size_t count)
{
    size_t widest = 0;
    float width = 0; /* a float, so that rounding breaks no tie */
    for (size_t input = 0; input < sites->inputs; input++) {
        double min = INFINITY, max = -INFINITY;
        for (size_t probe = 0; probe < SPREAD_PROBES; probe++) {
            double x = sites->x[input][items[probe * count / SPREAD_PROBES].site];
            min = x < min ? x : min;
            max = x > max ? x : max;
        }
        if ((float)(max - min) > width) {
            width = (float)(max - min);
            widest = input;
        }
    }
    return widest;
}

static void build_tree(Sites *sites, size_t node, Keyed *items, size_t count)
{
    if (count <= LEAF_SITES)
        return;
    size_t axis = sites->axis[node] = widest_input(sites, items, count), half = count / 2;
    for (size_t i = 0; i < count; i++)
        items[i].key = sites->x[axis][items[i].site];
    select_median(items, count);
    sites->cut[node] = items[half].key;
    build_tree(sites, 2 * node + 1, items, half);
    build_tree(sites, 2 * node + 2, items + half, count - half);
}

static void average_repeats(Sites *sites, Origins *origins, const Samples *samples)
{
    for (size_t row = 0; row < samples->points.rows; row++) { /* Welford's update */
        size_t site = origins->site_of[row];
        double share = 1 / ++sites->repeats[site], miss = samples->y[row] - sites->y[site];
        sites->y[site] += share * miss;
        origins->scatter += miss * (samples->y[row] - sites->y[site]);
        for (size_t input = 0; input < sites->inputs; input++)
            sites->x[input][site] += share * (samples->points.unit[input][row] - sites->x[input][site]);
    }
}

/* Puts a column in the order of `items`, whose keys it uses for room. */
static void reorder(double *column, Keyed *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        items[i].key = column[items[i].site];
    for (size_t i = 0; i < count; i++)
        column[i] = items[i].key;
}

bool sites_gather(Sites *sites, Origins *origins, const Samples *samples, size_t max_rows, Arena *arena,
                  Arena *scratch, Fault *fault)
{
    size_t rows = samples->points.rows;
    *origins = (Origins){.site_of = ARENA_UNSET(scratch, size_t, rows)};
    size_t count = scratch->failed ? 0 : find_repeats(samples, rows > max_rows, origins->site_of);
    *sites = (Sites){
        .count = count,
        .inputs = samples->points.inputs,
        .y = ARENA_NEW(arena, double, count),
        .repeats = ARENA_NEW(arena, double, count),
        .axis = ARENA_NEW(arena, uint8_t, node_count(count)),
        .cut = ARENA_NEW(arena, double, node_count(count)),
    };
    for (size_t input = 0; input < sites->inputs; input++)
        sites->x[input] = ARENA_NEW(arena, double, count);
    origins->group_of = ARENA_UNSET(scratch, size_t, count);
    Keyed *items = ARENA_UNSET(scratch, Keyed, count);
    size_t *renumbered = ARENA_UNSET(scratch, size_t, count);
    if (count == 0 || arena->failed || scratch->failed)
        return fault_no_memory(fault);

    average_repeats(sites, origins, samples);
    for (size_t site = 0; site < count; site++)
        items[site].site = site;
    build_tree(sites, 0, items, count);
    reorder(sites->y, items, count);
    reorder(sites->repeats, items, count);
    for (size_t input = 0; input < sites->inputs; input++)
        reorder(sites->x[input], items, count);
    for (size_t site = 0; site < count; site++)
        renumbered[items[site].site] = site;
    for (size_t row = 0; row < rows; row++) {
        origins->site_of[row] = renumbered[origins->site_of[row]];
        origins->group_of[origins->site_of[row]] = samples->group[row];
    }
    return true;
}

void sites_archive(Sites *sites, size_t inputs, Archive *archive)
{
    if (archive->loading)
        sites->inputs = inputs;
    archive_count(archive, &sites->count, 1, MAX_SITES);
    for (size_t input = 0; input < inputs; input++)
        ARCHIVE_ARRAY(archive, sites->x[input], sites->count);
    ARCHIVE_ARRAY(archive, sites->y, sites->count);
    ARCHIVE_ARRAY(archive, sites->repeats, sites->count);
    size_t nodes = node_count(sites->count);
    ARCHIVE_ARRAY(archive, sites->axis, nodes);
    ARCHIVE_ARRAY(archive, sites->cut, nodes);
    for (size_t node = 0; node < nodes && !archive->failed; node++)
        archive_require(archive, sites->axis[node] < inputs);
}
