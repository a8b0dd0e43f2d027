#include "estimators/kdtree.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/vector.h"

#include <assert.h>
#include <string.h>

/* A node's widest input is judged on so many points: a near miss only makes a search a little longer. */
enum { SPREAD_PROBES = 32 };

static size_t node_count(size_t points)
{
    size_t leaves = 1;
    while (leaves * KDTREE_LEAF < points)
        leaves *= 2;
    return leaves - 1;
}

typedef struct {
    double key;
    uint32_t row;
} KeyedRow;

/* Quickselect: no key before items[count / 2] is greater than it, and none after is less. */
static void select_median(KeyedRow *items, size_t count)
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
                KeyedRow swapped = items[i];
                items[i++] = items[j];
                items[j--] = swapped;
            }
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
}

static size_t widest_input(const double *const *x, size_t inputs, const KeyedRow *items, size_t count)
{
    size_t widest = 0;
    float width = 0; /* a float, so that rounding breaks no tie */
    for (size_t input = 0; input < inputs; input++) {
        double min = INFINITY, max = -INFINITY;
        for (size_t probe = 0; probe < SPREAD_PROBES; probe++) {
            double value = x[input][items[probe * count / SPREAD_PROBES].row];
            min = value < min ? value : min;
            max = value > max ? value : max;
        }
        if ((float)(max - min) > width) {
            width = (float)(max - min);
            widest = input;
        }
    }
    return widest;
}

static void split_node(KdTree *tree, const double *const *x, size_t node, KeyedRow *items, size_t count)
{
    if (count <= KDTREE_LEAF)
        return;
    size_t axis = tree->axis[node] = widest_input(x, tree->inputs, items, count), half = count / 2;
    for (size_t i = 0; i < count; i++)
        items[i].key = x[axis][items[i].row];
    select_median(items, count);
    tree->cut[node] = items[half].key;
    split_node(tree, x, 2 * node + 1, items, half);
    split_node(tree, x, 2 * node + 2, items + half, count - half);
}

static void find_bounds(KdTree *tree)
{
    for (size_t input = 0; input < tree->inputs; input++) {
        Range range = range_of(tree->x[input], tree->count);
        tree->min[input] = range.min;
        tree->max[input] = range.max;
    }
}

bool kdtree_build(KdTree *tree, const double *const *x, size_t inputs, size_t count, Arena *arena)
{
    assert(inputs > 0 && inputs <= MAX_INPUTS && count > 0 && count <= KDTREE_MAX_POINTS);
    *tree = (KdTree){.count = count,
                     .inputs = inputs,
                     .row = ARENA_UNSET(arena, uint32_t, count),
                     .axis = ARENA_NEW(arena, uint8_t, node_count(count)),
                     .cut = ARENA_NEW(arena, double, node_count(count))};
    for (size_t input = 0; input < inputs; input++)
        tree->x[input] = ARENA_UNSET(arena, double, count);
    SCRATCH(scratch);
    KeyedRow *items = ARENA_UNSET(&scratch, KeyedRow, count);
    if (arena->failed || !items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i].row = i;
    split_node(tree, x, 0, items, count);
    for (size_t i = 0; i < count; i++) {
        tree->row[i] = items[i].row;
        for (size_t input = 0; input < inputs; input++)
            tree->x[input][i] = x[input][items[i].row];
    }
    find_bounds(tree);
    return true;
}

void kdtree_point(const KdTree *tree, size_t index, double point[MAX_INPUTS])
{
    for (size_t input = 0; input < tree->inputs; input++)
        point[input] = tree->x[input][index];
}

VECTOR_CLONES void kdtree_squared_distances(const KdTree *tree, const double *point, size_t first,
                                            size_t count, double *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (tree->x[0][first + i] - point[0]) * (tree->x[0][first + i] - point[0]);
    for (size_t input = 1; input < tree->inputs; input++) {
        const double *x = tree->x[input] + first;
        for (size_t i = 0; i < count; i++)
            out[i] += (x[i] - point[input]) * (x[i] - point[input]);
    }
}

typedef struct {
    const KdTree *tree;
    const double *point;
    const ExcludedGroup *without;
    size_t wanted;
    Neighbours *found;
    double reach;                  /* no point at a greater squared distance can be among them */
    uint64_t rank[MAX_NEIGHBOURS]; /* a rounded distance, then the index */
    double gap[MAX_INPUTS];        /* from the point to the node's box */
} NeighbourSearch;

static void offer(NeighbourSearch *search, size_t index, double squared_distance)
{
    uint64_t rank;
    memcpy(&rank, &squared_distance, sizeof rank);
    rank = (rank + KDTREE_MAX_POINTS / 2) / KDTREE_MAX_POINTS * KDTREE_MAX_POINTS + index;
    Neighbours *found = search->found;
    if (found->count == search->wanted && rank > search->rank[found->count - 1])
        return;
    found->count += found->count < search->wanted;
    size_t at = found->count - 1;
    for (; at > 0 && search->rank[at - 1] > rank; at--) {
        search->rank[at] = search->rank[at - 1];
        found->squared_distance[at] = found->squared_distance[at - 1];
    }
    search->rank[at] = rank;
    found->squared_distance[at] = squared_distance;
    if (found->count == search->wanted)
        search->reach = found->squared_distance[found->count - 1] * (1 + 1e-7); /* wider than a tie */
}

static void visit(NeighbourSearch *search, size_t node, size_t first, size_t count, double squared_gap)
{
    const KdTree *tree = search->tree;
    if (squared_gap > search->reach)
        return;
    if (count <= KDTREE_LEAF) {
        const ExcludedGroup *without = search->without;
        double squared[KDTREE_LEAF];
        kdtree_squared_distances(tree, search->point, first, count, squared);
        for (size_t i = 0; i < count; i++)
            if (!(squared[i] > search->reach) && !(without && without->group_of[first + i] == without->group))
                offer(search, first + i, squared[i]);
        return;
    }
    size_t axis = tree->axis[node], starts[] = {first, first + count / 2},
           counts[] = {count / 2, count - count / 2};
    double beyond = search->point[axis] - tree->cut[node], gap = search->gap[axis];
    size_t near = beyond > 0, far = !near;
    visit(search, 2 * node + 1 + near, starts[near], counts[near], squared_gap);
    search->gap[axis] = beyond;
    visit(search, 2 * node + 1 + far, starts[far], counts[far], squared_gap - gap * gap + beyond * beyond);
    search->gap[axis] = gap;
}

void kdtree_nearest(const KdTree *tree, const double *point, size_t wanted, const ExcludedGroup *without,
                    Neighbours *found)
{
    assert(wanted > 0 && wanted <= MAX_NEIGHBOURS);
    NeighbourSearch search; /* too large to clear */
    search.tree = tree;
    search.point = point;
    search.without = without;
    search.wanted = wanted;
    search.found = found;
    search.reach = INFINITY;
    double squared_gap = 0;
    for (size_t input = 0; input < tree->inputs; input++) {
        double x = point[input], gap = search.gap[input] = x - clamp(x, tree->min[input], tree->max[input]);
        squared_gap += gap * gap;
    }
    found->count = 0;
    visit(&search, 0, 0, tree->count, squared_gap);
    for (size_t i = 0; i < found->count; i++)
        found->index[i] = search.rank[i] % KDTREE_MAX_POINTS;
}

void kdtree_archive_points(KdTree *tree, size_t inputs, Archive *archive)
{
    archive_count(archive, &tree->count, 1, KDTREE_MAX_POINTS);
    for (size_t input = 0; input < inputs; input++)
        ARCHIVE_ARRAY(archive, tree->x[input], tree->count);
    if (archive->loading && !archive->failed) {
        tree->inputs = inputs;
        find_bounds(tree);
    }
}

void kdtree_archive_nodes(KdTree *tree, Archive *archive)
{
    size_t nodes = node_count(tree->count);
    ARCHIVE_ARRAY(archive, tree->axis, nodes);
    ARCHIVE_ARRAY(archive, tree->cut, nodes);
    for (size_t node = 0; node < nodes && !archive->failed; node++)
        archive_require(archive, tree->axis[node] < tree->inputs);
}
