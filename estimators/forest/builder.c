#include "estimators/forest/builder.h"

#include <assert.h>
#include <string.h>

enum {
    SPLIT_LANES = 8, /* doubles in the widest vector */
    /* Some targets make every best split peel off one row, which takes quadratic time. Below this depth,
     * which measurements do not reach, nodes are halved. */
    GREEDY_DEPTH = 128,
    ROWS_WORTH_CANCELLING = 4096, /* a smaller subtree takes under a millisecond */
};

/* Two features that make the same split sum in different orders. This outweighs that rounding. */
static const double LATER_FEATURE_DISCOUNT = 1 - 1e-11;

/* A node's positions in the builder's orders. */
typedef struct {
    size_t first, count;
} NodeRange;

typedef struct {
    size_t feature;
    size_t left; /* how many rows go left; 0 if there is no split */
} NodeSplit;

TreeBuilder *builder_new(const SortedFeatures *features, const TreeRules *rules, const Context *context,
                         Arena *arena)
{
    assert(rules->tried > 0 && rules->tried <= rules->features && rules->features <= features->count);
    assert(rules->min_leaf > 0 && features->rows <= MAX_LEAVES);
    size_t rows = features->rows, padded = rows + SPLIT_LANES;
    TreeBuilder *builder = ARENA_UNSET(arena, TreeBuilder, 1);
    if (!builder)
        return NULL;
    *builder = (TreeBuilder){
        .features = features,
        .context = context,
        .rules = *rules,
        .tree = {.node = ARENA_UNSET(arena, TreeNode, 2 * rows), .value = ARENA_UNSET(arena, double, rows)},
        .weight = ARENA_UNSET(arena, uint32_t, rows),
        .rotations = arena_unset(arena, rules->features, sizeof *builder->rotations),
        .orders = features_orders(features, rules->features),
        .moments = ARENA_UNSET(arena, WeightAndSum, rows),
        .running = ARENA_NEW(arena, WeightAndSum, padded),
        .spare = ARENA_UNSET(arena, SortEntry, padded),
        .goes_left = ARENA_UNSET(arena, bool, rows),
        .subtrees = subtrees_new(rules->features, arena),
    };
    for (size_t order = 0; order < builder->orders; order++)
        builder->order[order] = ARENA_NEW(arena, SortEntry, padded);
    return arena->failed ? NULL : builder;
}

FeatureSubset builder_sample_features(TreeBuilder *builder, size_t drawn, size_t count)
{
    size_t kept = 0, features = builder->rules.features;
    uint64_t seen = 0; /* an order past the 64th may be searched twice, which does no harm */
    Random random = builder->random;
    for (size_t next = drawn; next < drawn + count; next++) {
        size_t pick = next + random_below(&random, features - next);
        uint8_t feature = builder->shuffled[pick], order = builder->features->order_of[feature];
        builder->shuffled[pick] = builder->shuffled[next];
        builder->shuffled[next] = builder->subset[kept] = feature;
        uint64_t bit = (uint64_t)(order < 64) << order % 64;
        kept += !(seen & bit);
        seen |= bit;
    }
    builder->random = random;
    return (FeatureSubset){builder->subset, kept};
}

static SortEntry *sorted_by(const TreeBuilder *builder, size_t feature, NodeRange range)
{
    return builder->order[builder->features->order_of[feature]] + range.first;
}

/* Fills `running` with the moments of each prefix of the rows. */
ALWAYS_INLINE WeightAndSum accumulate(const TreeBuilder *builder, const SortEntry *rows, size_t count)
{
    const WeightAndSum *restrict moments = builder->moments;
    WeightAndSum *restrict running = builder->running, sum = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        running[i] = sum += moments[entry_row(rows[i])];
    return sum;
}

/* The best split on the subset of features. Each lane keeps the best of every SPLIT_LANES-th position. */
VECTOR_CLONES static NodeSplit best_split(const TreeBuilder *builder, FeatureSubset subset, NodeRange range)
{
    double best_gain[SPLIT_LANES], discount = 1;
    int64_t best_position[SPLIT_LANES] = {0}; /* in the subset, then in the range */
    for (size_t lane = 0; lane < SPLIT_LANES; lane++)
        best_gain[lane] = -1;
    int64_t end = (int64_t)(range.count - builder->rules.min_leaf);
    for (size_t candidate = 0; candidate < subset.count; candidate++) {
        const SortEntry *rows = sorted_by(builder, subset.feature[candidate], range);
        if (entries_tie(rows[0], rows[range.count - 1]))
            continue;
        WeightAndSum total = accumulate(builder, rows, range.count);
        const double *running = (const double *)builder->running;
        double weight = total[0], mean = total[1] / weight;
        for (int64_t first = (int64_t)builder->rules.min_leaf - 1; first < end; first += SPLIT_LANES) {
#pragma omp simd simdlen(8)
            for (int64_t lane = 0; lane < SPLIT_LANES; lane++) {
                int64_t i = first + lane;
                double left = running[2 * i], excess = running[2 * i + 1] - mean * left;
                double gain = discount * excess * excess / (left * (weight - left));
                bool better = (i < end) & !entries_tie(rows[i], rows[i + 1]) & (gain > best_gain[lane]);
                best_gain[lane] = better ? gain : best_gain[lane];
                best_position[lane] = better ? (int64_t)(candidate << 32) + i + 1 : best_position[lane];
            }
        }
        discount *= LATER_FEATURE_DISCOUNT;
    }
    size_t best = 0;
    for (size_t lane = 1; lane < SPLIT_LANES; lane++)
        best = best_gain[lane] > best_gain[best] ? lane : best;
    return (NodeSplit){subset.feature[best_position[best] >> 32], (uint32_t)best_position[best]};
}

/* The most even split on the subset of features. */
static NodeSplit middle_split(const TreeBuilder *builder, FeatureSubset subset, NodeRange range)
{
    NodeSplit best = {0};
    for (size_t candidate = 0; candidate < subset.count; candidate++) {
        const SortEntry *rows = sorted_by(builder, subset.feature[candidate], range);
        for (size_t left = builder->rules.min_leaf; left + builder->rules.min_leaf <= range.count; left++)
            if (!entries_tie(rows[left - 1], rows[left]) &&
                left * (range.count - left) > best.left * (range.count - best.left))
                best = (NodeSplit){subset.feature[candidate], left};
    }
    return best;
}

static NodeSplit choose_split(TreeBuilder *builder, NodeRange range, size_t depth)
{
    NodeSplit split = {0};
    for (size_t drawn = 0; !split.left && drawn < builder->rules.features;) {
        FeatureSubset subset = builder_next_features(builder, &drawn);
        split =
            depth < GREEDY_DEPTH ? best_split(builder, subset, range) : middle_split(builder, subset, range);
    }
    return split;
}

/* Moves the rows that go left to the front of the range in every order, keeping both sides sorted. */
static void partition(TreeBuilder *builder, NodeRange range, NodeSplit split)
{
    const SortEntry *chosen = sorted_by(builder, split.feature, range);
    bool *restrict goes_left = builder->goes_left;
    for (size_t i = 0; i < range.count; i++)
        goes_left[entry_row(chosen[i])] = i < split.left;
    for (size_t order = 0; order < builder->orders; order++) {
        SortEntry *rows = builder->order[order] + range.first, *restrict right = builder->spare;
        if (rows == chosen)
            continue;
        size_t left = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < range.count; i++) { /* both stores cost less than a branch */
            SortEntry entry = rows[i];
            rows[left] = right[i - left] = entry;
            left += goes_left[entry_row(entry)];
        }
        memcpy(rows + left, right, (range.count - left) * sizeof *rows);
    }
}

static bool is_pure(const double *y, const SortEntry *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (y[entry_row(rows[i])] != y[entry_row(rows[0])])
            return false;
    return true;
}

static double mean_of(const TreeBuilder *builder, const SortEntry *rows, size_t count)
{
    const double *y = builder->features->y;
    double origin = y[entry_row(rows[0])], weight = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        weight += builder->weight[entry_row(rows[i])];
        sum += builder->weight[entry_row(rows[i])] * (y[entry_row(rows[i])] - origin);
    }
    return origin + sum / weight;
}

/* `rows` are the node's, in any order. */
static void grow(TreeBuilder *builder, size_t node, const SortEntry *rows, NodeRange range, size_t depth)
{
    const SortedFeatures *features = builder->features;
    if (range.count <= SUBTREE_ROWS) {
        subtrees_add(builder, node, rows, range.count);
        return;
    }
    bool stop = range.count < 2 * builder->rules.min_leaf || is_pure(features->y, rows, range.count) ||
                (range.count > ROWS_WORTH_CANCELLING && context_cancelled(builder->context));
    NodeSplit split = stop ? (NodeSplit){0} : choose_split(builder, range, depth);
    if (!split.left) {
        builder_set_leaf(builder, node, mean_of(builder, rows, range.count));
        return;
    }
    NodeRange left = {range.first, split.left}, right = {range.first + split.left, range.count - split.left};
    if (left.count > SUBTREE_ROWS || right.count > SUBTREE_ROWS)
        partition(builder, range, split);
    rows = sorted_by(builder, split.feature, range);
    const FeatureKey *key = features->key + split.feature;
    size_t child = builder_set_split(builder, node, split.feature,
                                     key[entry_row(rows[left.count - 1]) * features->count],
                                     key[entry_row(rows[left.count]) * features->count]);
    grow(builder, child, rows, left, depth + 1);
    grow(builder, child + 1, rows + left.count, right, depth + 1);
}

/* Returns how many distinct rows were drawn. */
static size_t draw_rows(TreeBuilder *builder)
{
    const SortedFeatures *features = builder->features;
    size_t rows = features->rows, drawn = 0;
    uint32_t *weight = builder->weight;
    memset(weight, 0, rows * sizeof *weight);
    for (size_t row = 0; row < rows; row++)
        weight[builder->rules.bootstrap ? random_below(&builder->random, rows) : row]++;
    for (size_t row = 0; row < rows; row++) {
        double y = (features->y[row] - features->y_centre) * features->y_scale;
        builder->moments[row] = (WeightAndSum){weight[row], weight[row] * y};
    }
    for (size_t order = 0; order < builder->orders; order++) {
        const SortEntry *all = features->order[order];
        SortEntry *kept = builder->order[order];
        drawn = 0;
        for (size_t i = 0; i < rows; i++) {
            kept[drawn] = all[i];
            drawn += weight[entry_row(all[i])] > 0;
        }
    }
    return drawn;
}

/* Rotating before features of one order are dropped lets that order win ties as often as they all would. */
static void list_rotations(TreeBuilder *builder)
{
    size_t features = builder->rules.features;
    builder_sample_features(builder, 0, features);
    for (size_t start = 0; start < features; start++) {
        bool kept[MAX_FOREST_FEATURES] = {0};
        builder->rotation_size = 0;
        for (size_t candidate = start; candidate < start + features; candidate++) {
            uint8_t feature = builder->shuffled[candidate < features ? candidate : candidate - features],
                    order = builder->features->order_of[feature];
            if (!kept[order])
                builder->rotations[start][builder->rotation_size++] = feature;
            kept[order] = true;
        }
    }
}

void builder_grow(TreeBuilder *builder, size_t number)
{
    builder->random = random_stream(builder->context->seed, number);
    builder->tree.leaves = 0;
    builder->nodes = 1;
    for (size_t feature = 0; feature < builder->rules.features; feature++)
        builder->shuffled[feature] = feature;
    if (builder->rules.tried == builder->rules.features)
        list_rotations(builder);
    grow(builder, 0, builder->order[0], (NodeRange){0, draw_rows(builder)}, 0);
    subtrees_grow(builder);
    assert(builder->nodes == 2 * builder->tree.leaves - 1);
}
