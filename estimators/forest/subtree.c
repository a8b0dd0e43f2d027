/* Most of a tree's nodes hold a handful of rows, where keeping sorted lists costs more than it saves. Here
 * each row has a slot in a vector and a node is a bit mask of slots. Every slot tries its own value as the
 * last to go left, all at once, so nothing is sorted or moved, and ties need no care.
 *
 * Nodes of several subtrees are taken in order of size, so that loops repeat their lengths and the processor
 * can work on one node while it waits for another. */
#include "estimators/forest/builder.h"

#include <assert.h>
#include <string.h>

/* `counts` has rows in its low bits and their weight above, so that one sum gives both. */
enum { ROW_BITS = 5, ROW_MASK = (1 << ROW_BITS) - 1 };
_Static_assert((int)SUBTREE_ROWS <= ROW_MASK, "the low bits count a whole subtree");

enum { SUBTREES_AT_ONCE = 32, MAX_PENDING = SUBTREES_AT_ONCE * SUBTREE_ROWS };

typedef uint32_t Slots;

typedef struct {
    _Alignas(64) double y[SUBTREE_ROWS];
    int32_t counts[SUBTREE_ROWS];
    FeatureKey (*x)[SUBTREE_ROWS]; /* [feature][slot] */
} Subtree;

/* A node that is yet to become a leaf or a split. */
typedef struct {
    uint32_t node;
    uint16_t subtree, slots;
} PendingNode;

/* The rows of one node. */
typedef struct {
    _Alignas(64) float excess[SUBTREE_ROWS]; /* weight × (y - mean): small, so a float is enough */
    Slots slots;
    int32_t counts;
    double mean;
    bool pure;
} NodeRows;

typedef struct {
    bool found;
    size_t feature, slot; /* of the greatest value that goes left */
} SlotSplit;

struct SubtreeQueue {
    Subtree subtree[SUBTREES_AT_ONCE];
    NodeRows members[MAX_PENDING / 2]; /* of the pending nodes of one size */
    SlotSplit splits[MAX_PENDING / 2];
    PendingNode queued[SUBTREE_ROWS + 1][MAX_PENDING]; /* [rows in a node][as many as are waiting] */
    size_t count, waiting[SUBTREE_ROWS + 1];
};

static const Slots SLOT_BIT[SUBTREE_ROWS] = {
    1 << 0, 1 << 1, 1 << 2,  1 << 3,  1 << 4,  1 << 5,  1 << 6,  1 << 7,
    1 << 8, 1 << 9, 1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 14, 1 << 15,
};

ALWAYS_INLINE void list_members(const Subtree *subtree, Slots slots, double y_scale, NodeRows *members)
{
    double origin = subtree->y[__builtin_ctz(slots)], sum = 0;
    int32_t counts = 0;
    bool pure = true;
    for (Slots rest = slots; rest; rest &= rest - 1) {
        size_t slot = __builtin_ctz(rest);
        counts += subtree->counts[slot];
        sum += (subtree->counts[slot] >> ROW_BITS) * (subtree->y[slot] - origin);
        pure &= subtree->y[slot] == origin;
    }
    double mean = origin + sum / (counts >> ROW_BITS);
#pragma omp simd
    for (size_t slot = 0; slot < SUBTREE_ROWS; slot++)
        members->excess[slot] =
            (float)((subtree->y[slot] - mean) * y_scale) * (float)(subtree->counts[slot] >> ROW_BITS);
    members->slots = slots;
    members->counts = counts;
    members->mean = mean;
    members->pure = pure;
}

ALWAYS_INLINE SlotSplit best_split(const TreeBuilder *builder, FeatureSubset subset, const Subtree *subtree,
                                   const NodeRows *members)
{
    float best_gain[SUBTREE_ROWS]; /* infinite, so never bettered, in the slots of other nodes */
    int32_t best_candidate[SUBTREE_ROWS] = {0};
    int32_t min = (int32_t)builder->rules.min_leaf, max = (members->counts & ROW_MASK) - min;
#pragma omp simd
    for (size_t slot = 0; slot < SUBTREE_ROWS; slot++)
        best_gain[slot] = members->slots & SLOT_BIT[slot] ? -1 : INFINITY;
    for (size_t candidate = 0; candidate < subset.count; candidate++) {
        const FeatureKey *x = subtree->x[subset.feature[candidate]];
        float excess[SUBTREE_ROWS] = {0};
        int32_t counts[SUBTREE_ROWS] = {0};
        for (Slots rest = members->slots; rest; rest &= rest - 1) {
            size_t member = __builtin_ctz(rest);
            FeatureKey its_x = x[member];
            int32_t its_excess = float_bits(members->excess[member]), its_counts = subtree->counts[member];
#pragma omp simd
            for (size_t slot = 0; slot < SUBTREE_ROWS; slot++) {
                int32_t goes_left = -(its_x <= x[slot]);
                excess[slot] += float_from_bits(goes_left & its_excess);
                counts[slot] += goes_left & its_counts;
            }
        }
#pragma omp simd
        for (size_t slot = 0; slot < SUBTREE_ROWS; slot++) {
            int32_t rows = counts[slot] & ROW_MASK;
            float left = (float)(counts[slot] >> ROW_BITS),
                  right = (float)((members->counts - counts[slot]) >> ROW_BITS);
            float gain = excess[slot] * excess[slot] / (left * right);
            bool better = (rows >= min) & (rows <= max) & (gain > best_gain[slot]);
            best_gain[slot] = better ? gain : best_gain[slot];
            best_candidate[slot] = better ? (int32_t)candidate : best_candidate[slot];
        }
    }
    /* The greatest gain, then the first candidate that reached it. The bits of a gain sort as it does, and -1
     * stays negative. Unrolling would keep these loops from becoming vectors. */
    int32_t greatest = -1, first = INT32_MAX;
#pragma GCC unroll 1
    for (size_t slot = 0; slot < SUBTREE_ROWS; slot++) {
        int32_t gain = float_bits(best_gain[slot]) | -(best_gain[slot] == INFINITY);
        greatest = gain > greatest ? gain : greatest;
    }
#pragma GCC unroll 1
    for (int32_t slot = 0; slot < SUBTREE_ROWS; slot++) {
        int32_t place = (best_candidate[slot] * SUBTREE_ROWS + slot) |
                        (-(float_bits(best_gain[slot]) != greatest) & INT32_MAX);
        first = place < first ? place : first;
    }
    if (greatest < 0)
        return (SlotSplit){0};
    return (SlotSplit){true, subset.feature[first / SUBTREE_ROWS], first % SUBTREE_ROWS};
}

/* Those of the slots whose value is above `bound`, and the least such value. */
ALWAYS_INLINE Slots slots_above(const FeatureKey *x, Slots slots, FeatureKey bound, FeatureKey *min)
{
    Slots above = 0;
    uint32_t min_step = UINT32_MAX;
#pragma GCC unroll 1
    for (size_t slot = 0; slot < SUBTREE_ROWS; slot++) {
        Slots bit = SLOT_BIT[slot] & slots & -(Slots)(x[slot] > bound);
        uint32_t step = ((uint32_t)x[slot] - (uint32_t)bound) | -(uint32_t)(bit == 0);
        above |= bit;
        min_step = step < min_step ? step : min_step;
    }
    *min = (FeatureKey)((uint32_t)bound + min_step);
    return above;
}

ALWAYS_INLINE void queue(SubtreeQueue *subtrees, size_t node, size_t subtree, Slots slots)
{
    int rows = __builtin_popcount(slots);
    subtrees->queued[rows][subtrees->waiting[rows]++] = (PendingNode){node, subtree, slots};
}

/* Two rows are split equally well by any feature in which they differ. */
ALWAYS_INLINE bool split_pair(TreeBuilder *builder, const Subtree *subtree, PendingNode pending)
{
    size_t a = __builtin_ctz(pending.slots), b = __builtin_ctz(pending.slots & (pending.slots - 1));
    if (builder->rules.min_leaf > 1 || subtree->y[a] == subtree->y[b])
        return false;
    for (size_t drawn = 0; drawn < builder->rules.features; drawn++) {
        size_t feature = random_below(&builder->random, builder->rules.features);
        const FeatureKey *x = subtree->x[feature];
        if (x[a] != x[b]) {
            size_t low = a + (b - a) * (x[b] < x[a]), high = a + b - low;
            size_t child = builder_set_split(builder, pending.node, feature, x[low], x[high]);
            builder_set_leaf(builder, child, subtree->y[low]);
            builder_set_leaf(builder, child + 1, subtree->y[high]);
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE SlotSplit choose_split(TreeBuilder *builder, const Subtree *subtree, const NodeRows *members)
{
    SlotSplit split = {0};
    if (!members->pure && (size_t)(members->counts & ROW_MASK) >= 2 * builder->rules.min_leaf)
        for (size_t drawn = 0; !split.found && drawn < builder->rules.features;)
            split = best_split(builder, builder_next_features(builder, &drawn), subtree, members);
    return split;
}

ALWAYS_INLINE void apply_split(TreeBuilder *builder, PendingNode pending, SlotSplit split)
{
    const FeatureKey *x = builder->subtrees->subtree[pending.subtree].x[split.feature];
    FeatureKey above;
    Slots right = slots_above(x, pending.slots, x[split.slot], &above);
    size_t child = builder_set_split(builder, pending.node, split.feature, x[split.slot], above);
    queue(builder->subtrees, child, pending.subtree, pending.slots & ~right);
    queue(builder->subtrees, child + 1, pending.subtree, right);
}

/* Each stage waits on the one before, so each is a loop over the nodes. */
ALWAYS_INLINE void split_nodes(TreeBuilder *builder, const PendingNode *queued, size_t count)
{
    const Subtree *subtree = builder->subtrees->subtree;
    NodeRows *members = builder->subtrees->members;
    SlotSplit *splits = builder->subtrees->splits;
    for (size_t i = 0; i < count; i++)
        list_members(&subtree[queued[i].subtree], queued[i].slots, builder->features->y_scale, &members[i]);
    for (size_t i = 0; i < count; i++)
        splits[i] = choose_split(builder, &subtree[queued[i].subtree], &members[i]);
    for (size_t i = 0; i < count; i++) {
        if (splits[i].found)
            apply_split(builder, queued[i], splits[i]);
        else
            builder_set_leaf(builder, queued[i].node, members[i].mean);
    }
}

VECTOR_CLONES void subtrees_grow(TreeBuilder *builder)
{
    SubtreeQueue *subtrees = builder->subtrees;
    for (size_t rows = SUBTREE_ROWS; rows > 2; rows--)
        split_nodes(builder, subtrees->queued[rows], subtrees->waiting[rows]);

    size_t unsplit = 0;
    for (const PendingNode *pending = subtrees->queued[2];
         pending < subtrees->queued[2] + subtrees->waiting[2]; pending++)
        if (!split_pair(builder, &subtrees->subtree[pending->subtree], *pending))
            subtrees->queued[2][unsplit++] = *pending;
    split_nodes(builder, subtrees->queued[2], unsplit);

    for (const PendingNode *pending = subtrees->queued[1];
         pending < subtrees->queued[1] + subtrees->waiting[1]; pending++)
        builder_set_leaf(builder, pending->node,
                         subtrees->subtree[pending->subtree].y[__builtin_ctz(pending->slots)]);
    memset(subtrees->waiting, 0, sizeof subtrees->waiting);
    subtrees->count = 0;
}

void subtrees_add(TreeBuilder *builder, size_t node, const SortEntry *rows, size_t count)
{
    const SortedFeatures *features = builder->features;
    SubtreeQueue *subtrees = builder->subtrees;
    Subtree *subtree = &subtrees->subtree[subtrees->count];
    size_t used = builder->rules.features;
    assert(count > 0 && count <= SUBTREE_ROWS);
    for (size_t slot = 0; slot < count; slot++) {
        size_t row = entry_row(rows[slot]);
        subtree->y[slot] = features->y[row];
        subtree->counts[slot] = (int32_t)(builder->weight[row] << ROW_BITS | 1);
        for (size_t feature = 0; feature < used; feature++)
            subtree->x[feature][slot] = features->key[row * features->count + feature];
    }
    queue(subtrees, node, subtrees->count, (1U << count) - 1);
    if (++subtrees->count == SUBTREES_AT_ONCE)
        subtrees_grow(builder);
}

SubtreeQueue *subtrees_new(size_t features, Arena *arena)
{
    SubtreeQueue *subtrees = ARENA_UNSET(arena, SubtreeQueue, 1);
    FeatureKey(*x)[SUBTREE_ROWS] = arena_zeroed(arena, SUBTREES_AT_ONCE * features, sizeof *x);
    if (!subtrees || !x)
        return NULL;
    subtrees->count = 0;
    memset(subtrees->waiting, 0, sizeof subtrees->waiting);
    for (size_t subtree = 0; subtree < SUBTREES_AT_ONCE; subtree++)
        subtrees->subtree[subtree] = (Subtree){.x = x + subtree * features};
    return subtrees;
}
