#include "estimators/forest/tree.h"

#include "base/vector.h"

enum {
    WALKERS = 8,          /* independent descents, which hide each other's loads */
    FEWEST_TO_SIEVE = 24, /* points */
    SIEVED_TREES = 10,
    SIEVE_BUDGET = 64, /* splits a tree; past this many, walking is faster */
};

static size_t feature_of(const Node *node)
{
    return node->link % MAX_FEATURES;
}

static double value_at(const Tree *tree, const Node *leaf)
{
    return tree->value[leaf->threshold - FIRST_LEAF];
}

/* Takes every walker to its leaf. Walker w carries the point at x + w × stride. */
ALWAYS_INLINE void walk(const Node *at[WALKERS], const Key *x, size_t stride)
{
    for (uint32_t links = 1; links;) {
        links = 0;
#pragma GCC unroll 8
        for (size_t w = 0; w < WALKERS; w++) {
            const Node *node = at[w];
            at[w] +=
                (node->link >> FEATURE_BITS) + (x[feature_of(node) * CHUNK + w * stride] > node->threshold);
            links |= at[w]->link;
        }
    }
}

/* One point, several trees at a time. */
static void add_to_point(const Tree *trees, size_t count, const Key *x, double *sum)
{
    for (size_t first = 0; first < count; first += WALKERS) {
        const Node *at[WALKERS];
        for (size_t w = 0; w < WALKERS; w++)
            at[w] = trees[first + w < count ? first + w : first].node;
        walk(at, x, 0);
        for (size_t w = 0; w < WALKERS && first + w < count; w++)
            *sum += value_at(&trees[first + w], at[w]);
    }
}

void tree_add(const Tree *tree, const Chunk *chunk, double *sum)
{
    for (size_t first = 0; first < chunk->count; first += WALKERS) {
        const Node *at[WALKERS];
        for (size_t w = 0; w < WALKERS; w++)
            at[w] = tree->node;
        walk(at, &chunk->x[0][first], 1);
        for (size_t w = 0; w < WALKERS && first + w < chunk->count; w++)
            sum[first + w] += value_at(tree, at[w]);
    }
}

typedef struct {
    Key min[MAX_FEATURES], max[MAX_FEATURES];
} Box;

typedef struct {
    uint32_t tree, node;
} Visit;

/* Lists the splits that a point of the box can reach, parents first. Returns false if there are too many. */
ALWAYS_INLINE bool list_splits(const Tree *trees, size_t count, const Box *box, Visit *visits, size_t *listed)
{
    size_t tail = 0;
    for (size_t tree = 0; tree < count; tree++)
        visits[tail++] = (Visit){tree, 0};
    for (size_t head = 0; head < tail; head++) {
        if (tail > count * SIEVE_BUDGET)
            return false;
        Visit visit = visits[head];
        const Node *nodes = trees[visit.tree].node, split = nodes[visit.node];
        uint32_t left = visit.node + (split.link >> FEATURE_BITS), right = left + (split.link != 0);
        visits[tail] = (Visit){visit.tree, left};
        tail += (box->min[feature_of(&split)] <= split.threshold) & (nodes[left].link != 0);
        visits[tail] = (Visit){visit.tree, right};
        tail += (box->max[feature_of(&split)] > split.threshold) & (nodes[right].link != 0);
    }
    *listed = tail;
    return true;
}

/* Neighbouring points, as on a map or a drive cycle, meet few of a tree's splits. Each of those moves on
 * all the points that wait at it, in a few vector operations. Returns false, having added nothing, if there
 * are too many. */
ALWAYS_INLINE bool add_by_sieving(const Tree *trees, size_t count, const Chunk *chunk, const Box *box,
                                  double *sum)
{
    Visit visits[SIEVED_TREES * SIEVE_BUDGET + 2];
    size_t listed;
    if (!list_splits(trees, count, box, visits, &listed))
        return false;
    _Alignas(64) uint32_t at[SIEVED_TREES][CHUNK] = {0};
    for (const Visit *visit = visits; visit < visits + listed; visit++) {
        const Node split = trees[visit->tree].node[visit->node];
        const Key *x = chunk->x[feature_of(&split)];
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
ALWAYS_INLINE void enclose(const Chunk *chunk, size_t features, Box *box)
{
    for (size_t feature = 0; feature < features; feature++) {
        Key *x = chunk->x[feature], min = x[0], max = x[0];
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

VECTOR_CLONES void trees_add(const Tree *trees, size_t count, size_t features, const Chunk *chunks,
                             size_t points, double *sum)
{
    if (points < WALKERS) {
        for (size_t point = 0; point < points; point++)
            add_to_point(trees, count, &chunks->x[0][point], &sum[point]);
        return;
    }
    Box boxes[PREDICT_BLOCK / CHUNK] = {0};
    bool sieving[PREDICT_BLOCK / CHUNK];
    for (size_t c = 0; c * CHUNK < points; c++) {
        enclose(&chunks[c], features, &boxes[c]);
        sieving[c] = chunks[c].count >= FEWEST_TO_SIEVE;
    }
    for (size_t first = 0; first < count; first += SIEVED_TREES) { /* a few trees stay in the cache */
        size_t few = count - first < SIEVED_TREES ? count - first : SIEVED_TREES;
        for (size_t c = 0; c * CHUNK < points; c++)
            sieving[c] =
                sieving[c] && add_by_sieving(&trees[first], few, &chunks[c], &boxes[c], &sum[c * CHUNK]);
        for (size_t tree = first; tree < first + few; tree++)
            for (size_t c = 0; c * CHUNK < points; c++)
                if (!sieving[c])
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
        const Node *node = &tree->node[i];
        size_t distance = node->link >> FEATURE_BITS;
        bool leaf = (node->link == 0) & ((uint32_t)node->threshold - FIRST_LEAF < tree->leaves);
        bool split = (distance > 0) & (i + distance + 1 < nodes) & (feature_of(node) < features);
        valid &= leaf | split;
    }
    archive_require(archive, valid);
}
