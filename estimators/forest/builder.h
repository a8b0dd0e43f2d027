/* Grows regression trees by exact splits, and holds the memory for it from one tree to the next.
 *
 * A bootstrap sample is a weight for each row. With S the weighted sum of y less the node's mean over the
 * rows that go left, and Wₗ, Wᵣ the weights of the two sides, a split lowers the summed squared error by
 * (Wₗ + Wᵣ) S² / (Wₗ Wᵣ), so the best split has the greatest gain S² / (Wₗ Wᵣ). Of features that tie,
 * the one drawn first wins. Large nodes are split in builder.c; subtrees of a few rows grow in subtree.c. */
#pragma once

#include "base/random.h"
#include "base/vector.h"
#include "estimators/forest/features.h"
#include "estimators/forest/tree.h"

enum { SUBTREE_ROWS = 16 }; /* as many floats as the widest vector holds */

typedef struct SubtreeQueue SubtreeQueue;

typedef struct {
    size_t features; /* the first so many are used */
    size_t tried;    /* at each split; more only where none of them can split the node */
    size_t min_leaf; /* distinct rows */
    bool bootstrap;
} TreeRules;

/* A weight, and a weighted sum of y. */
typedef double WeightAndSum __attribute__((vector_size(2 * sizeof(double))));

typedef struct {
    const SortedFeatures *features;
    const Context *context;
    TreeRules rules;
    Random random;
    Tree tree; /* the latest, valid until the next is grown */
    size_t nodes;
    uint32_t *weight; /* [row]: how often the latest tree drew it */

    uint8_t shuffled[MAX_FOREST_FEATURES]; /* the features, those drawn for this node first */
    uint8_t subset[MAX_FOREST_FEATURES];   /* the latest draw */
    uint8_t (
        *rotations)[MAX_FOREST_FEATURES]; /* where splits try every feature: `shuffled`, from each start */
    size_t rotation_size;                 /* without features of one order; 0 where splits try fewer */
    size_t orders;
    SortEntry
        *order[MAX_FOREST_FEATURES]; /* the drawn rows. A node is one range of positions in all of these. */
    WeightAndSum *moments, *running; /* [row]; and their sums along a node's range */
    SortEntry *spare;
    bool *goes_left; /* [row] */
    SubtreeQueue *subtrees;
} TreeBuilder;

TreeBuilder *builder_new(const SortedFeatures *features, const TreeRules *rules, const Context *context,
                         Arena *arena);
/* Grows the tree of that number into `builder->tree`. Cancellation cuts it short. */
void builder_grow(TreeBuilder *builder, size_t number);

/* Subtrees of at most SUBTREE_ROWS rows, which wait to be grown several at a time. */
SubtreeQueue *subtrees_new(size_t features, Arena *arena);
void subtrees_add(TreeBuilder *builder, size_t node, const SortEntry *rows, size_t count);
void subtrees_grow(TreeBuilder *builder);

/* Features to try, no two of one order. */
typedef struct {
    const uint8_t *feature;
    size_t count;
} FeatureSubset;

/* Draws `count` features for a node that has drawn `drawn` already. */
FeatureSubset builder_sample_features(TreeBuilder *builder, size_t drawn, size_t count);

/* A node's next subset: the features that the rules say, then one more at a time. `*drawn` starts at 0. */
ALWAYS_INLINE FeatureSubset builder_next_features(TreeBuilder *builder, size_t *drawn)
{
    size_t before = *drawn;
    *drawn += before ? 1 : builder->rules.tried;
    if (!builder->rotation_size)
        return builder_sample_features(builder, before, *drawn - before);
    /* Only ties are at stake, so they are shuffled once a tree and rotated for each node. */
    return (FeatureSubset){builder->rotations[random_below(&builder->random, builder->rules.features)],
                           builder->rotation_size};
}

ALWAYS_INLINE void builder_set_leaf(TreeBuilder *builder, size_t node, double value)
{
    Tree *tree = &builder->tree;
    tree->node[node] = (TreeNode){.threshold = FIRST_LEAF + (FeatureKey)tree->leaves};
    tree->value[tree->leaves++] = value;
}

/* Splits halfway between two neighbouring values of a feature. Returns the left child. */
ALWAYS_INLINE size_t builder_set_split(TreeBuilder *builder, size_t node, size_t feature, FeatureKey below,
                                       FeatureKey above)
{
    float low = key_value(below), high = key_value(above);
    /* On gridded data, queries lie exactly halfway. The nudge sends them left however they were rounded. */
    FeatureKey halfway = key_of((low + high) / 2 + (fabsf(low) + fabsf(high)) * 0x1p-24F);
    size_t left = builder->nodes;
    builder->nodes += 2;
    builder->tree.node[node] = (TreeNode){
        .threshold = halfway < above ? halfway : below,
        .link = (left - node) << FEATURE_BITS | feature,
    };
    return left;
}
