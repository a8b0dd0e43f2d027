#include "estimators/forest/tree.h"

#include "base/vector.h"

enum {
    WALKERS = 8,            /* independent descents, which hide each other's loads */
    MIN_MASKED_POINTS = 24, /* fewer leave most of a vector idle */
    MASKED_TREES = 10,      /* at a time, so that they stay in the cache */
    MAX_MASKED_SPLITS = 64, /* splits a tree; past this many, walking is faster */
};

static size_t feature_of(const TreeNode *node)
{
    return node->link % MAX_FOREST_FEATURES;
}

static double value_at(const Tree *tree, const TreeNode *leaf)
{
    return tree->value[leaf->threshold - FIRST_LEAF];
}

/* Takes every walker to its leaf. Walker w carries the point at x + w × stride. */
ALWAYS_INLINE void walk(const TreeNode *at[WALKERS], const FeatureKey *x, size_t stride)
{
    for (uint32_t links = 1; links;) {
        links = 0;
#pragma GCC unroll 8
        for (size_t w = 0; w < WALKERS; w++) {
            const TreeNode *node = at[w];
            at[w] +=
                (node->link >> FEATURE_BITS) + (x[feature_of(node) * CHUNK + w * stride] > node->threshold);
            links |= at[w]->link;
        }
    }
}

/* One point, several trees at a time. */
static void add_to_point(const Tree *trees, size_t count, const FeatureKey *x, double *sum)
{
    for (size_t first = 0; first < count; first += WALKERS) {
        const TreeNode *at[WALKERS];
        for (size_t w = 0; w < WALKERS; w++)
            at[w] = trees[first + w < count ? first + w : first].node;
        walk(at, x, 0);
        for (size_t w = 0; w < WALKERS && first + w < count; w++)
            *sum += value_at(&trees[first + w], at[w]);
    }
}

void tree_add(const Tree *tree, const PointChunk *chunk, double *sum)
{
    for (size_t first = 0; first < chunk->count; first += WALKERS) {
        const TreeNode *at[WALKERS];
        for (size_t w = 0; w < WALKERS; w++)
            at[w] = tree->node;
        walk(at, &chunk->x[0][first], 1);
        for (size_t w = 0; w < WALKERS && first + w < chunk->count; w++)
            sum[first + w] += value_at(tree, at[w]);
    }
}

typedef struct {
    FeatureKey min[MAX_FOREST_FEATURES], max[MAX_FOREST_FEATURES];
} KeyBounds;

typedef struct {
    uint32_t tree, node;
} NodeVisit;

/* Lists the splits that a point of the box can reach, parents first. Returns false if there are too many. */
ALWAYS_INLINE bool list_splits(const Tree *trees, size_t count, const KeyBounds *box, NodeVisit *visits,
                               size_t *listed)
{
    size_t tail = 0;
    for (size_t tree = 0; tree < count; tree++)
        visits[tail++] = (NodeVisit){tree, 0};
    for (size_t head = 0; head < tail; head++) {
        if (tail > count * MAX_MASKED_SPLITS)
            return false;
        NodeVisit visit = visits[head];
        const TreeNode *nodes = trees[visit.tree].node, split = nodes[visit.node];
        uint32_t left = visit.node + (split.link >> FEATURE_BITS), right = left + (split.link != 0);
        visits[tail] = (NodeVisit){visit.tree, left};
        tail += (box->min[feature_of(&split)] <= split.threshold) & (nodes[left].link != 0);
        visits[tail] = (NodeVisit){visit.tree, right};
        tail += (box->max[feature_of(&split)] > split.threshold) & (nodes[right].link != 0);
    }
    *listed = tail;
    return true;
}

/* Neighbouring points, as on a map or a drive cycle, meet few of a tree's splits. Each of those moves on
 * all the points that wait at it, in a few vector operations. Returns false, having added nothing, if there
 * are too many. */
ALWAYS_INLINE bool add_by_masks(const Tree *trees, size_t count, const PointChunk *chunk,
                                const KeyBounds *box, double *sum)
{
    NodeVisit visits[MASKED_TREES * MAX_MASKED_SPLITS + 2];
    size_t listed;
    if (!list_splits(trees, count, box, visits, &listed))
        return false;
    _Alignas(64) uint32_t at[MASKED_TREES][CHUNK] = {0};
    for (const NodeVisit *visit = visits; visit < visits + listed; visit++) {
        const TreeNode split = trees[visit->tree].node[visit->node];
        const FeatureKey *x = chunk->x[feature_of(&split)];
        uint32_t here = visit->node, distance = split.link >> FEATURE_BITS, *node = at[visit->tree];
#pragma omp simd
        for (size_t point = 0; point < CHUNK; point++) {
            uint32_t step = x[point] > split.threshold ? distance + 1 : distance;
            node[point] += node[point] == here ? step : 0;
        }
    }
    for (size_t t = 0; t < count; t++) {
        const Tree tree = trees[t];
        for (size_t point = 0; point < chunk->count; point++)
            sum[point] += value_at(&tree, &tree.node[at[t][point]]);
    }
    return true;
}

/* Also fills the chunk up with copies of its first point. */
ALWAYS_INLINE void find_bounds(const PointChunk *chunk, size_t features, KeyBounds *box)
{
    for (size_t feature = 0; feature < features; feature++) {
        FeatureKey *x = chunk->x[feature], min = x[0], max = x[0];
        for (size_t point = chunk->count; point < CHUNK; point++)
            x[point] = x[0];
        for (size_t point = 0; point < CHUNK; point++) {
            min = x[point] < min ? x[point] : min;
            max = x[point] > max ? x[point] : max;
        }
        box->min[feature] = min;
        box->max[feature] = max;
    }
}

VECTOR_CLONES void trees_add(const Tree *trees, size_t count, size_t features, const PointChunk *chunks,
                             size_t points, double *sum)
{
    if (points < WALKERS) {
        for (size_t point = 0; point < points; point++)
            add_to_point(trees, count, &chunks->x[0][point], &sum[point]);
        return;
    }
    KeyBounds boxes[PREDICT_BLOCK / CHUNK] = {0};
    bool by_masks[PREDICT_BLOCK / CHUNK];
    for (size_t c = 0; c * CHUNK < points; c++) {
        find_bounds(&chunks[c], features, &boxes[c]);
        by_masks[c] = chunks[c].count >= MIN_MASKED_POINTS;
    }
    for (size_t first = 0; first < count; first += MASKED_TREES) {
        size_t few = count - first < MASKED_TREES ? count - first : MASKED_TREES;
        for (size_t c = 0; c * CHUNK < points; c++)
            by_masks[c] =
                by_masks[c] && add_by_masks(&trees[first], few, &chunks[c], &boxes[c], &sum[c * CHUNK]);
        for (size_t tree = first; tree < first + few; tree++)
            for (size_t c = 0; c * CHUNK < points; c++)
                if (!by_masks[c])
                    tree_add(&trees[tree], &chunks[c], &sum[c * CHUNK]);
    }
}

void tree_archive(Tree *tree, size_t features, Archive *archive)
{
    archive_count(archive, &tree->leaves, 1, MAX_LEAVES);
    size_t nodes = 2 * tree->leaves - 1;
    ARCHIVE_ARRAY(archive, tree->node, nodes);
    ARCHIVE_ARRAY(archive, tree->value, tree->leaves);
    if (!archive->loading || archive->failed)
        return;
    /* Links lead forwards only, so every descent ends. */
    bool valid = true;
    for (size_t i = 0; i < nodes; i++) {
        const TreeNode *node = &tree->node[i];
        size_t distance = node->link >> FEATURE_BITS;
        bool leaf = (node->link == 0) & ((uint32_t)node->threshold - FIRST_LEAF < tree->leaves);
        bool split = (distance > 0) & (i + distance + 1 < nodes) & (feature_of(node) < features);
        valid &= leaf | split;
    }
    archive_require(archive, valid);
}
