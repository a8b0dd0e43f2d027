/* Grows regression trees by exact splits, and holds the memory for it from one tree to the next.
 *
 * A bootstrap sample is a weight for each row. With S the weighted sum of y less the node's mean over the
 * rows that go left, and Wₗ, Wᵣ the weights of the two sides, a split lowers the summed squared error by
 * (Wₗ + Wᵣ) S² / (Wₗ Wᵣ), so the best split has the greatest gain S² / (Wₗ Wᵣ). Of features that tie,
 * the one drawn first wins. Large nodes are split in grower.c; subtrees of a few rows grow in twig.c. */
#pragma once

#include "base/random.h"
#include "base/vector.h"
#include "estimators/forest/features.h"
#include "estimators/forest/tree.h"

enum { TWIG_ROWS = 16 };

typedef struct Twigs Twigs;

typedef struct {
    size_t features; /* the first so many are used */
    size_t tried;    /* at each split; more only where none of them can split the node */
    size_t min_leaf; /* distinct rows */
    bool bootstrap;
} TreeRules;

/* A weight, and a weighted sum of y. */
typedef double Moments __attribute__((vector_size(2 * sizeof(double))));

typedef struct {
    const Features *features;
    const Context *context;
    TreeRules rules;
    Random random;
    Tree tree; /* the latest, valid until the next is grown */
    size_t nodes;
    uint32_t *weight; /* [row]: how often the latest tree drew it */

    uint8_t deck[MAX_FEATURES];    /* the features, those drawn for this node first */
    uint8_t hand[MAX_FEATURES];    /* the latest draw */
    uint8_t (*cuts)[MAX_FEATURES]; /* where splits try every feature: the hand from each cut of the deck */
    size_t full_hand;              /* the size of those hands; else 0 */
    size_t orders;
    Entry *order[MAX_FEATURES]; /* the drawn rows. A node is one range of places in all of these. */
    Moments *moments, *running; /* [row]; and their sums along a node's range */
    Entry *spare;
    bool *goes_left; /* [row] */
    Twigs *twigs;
} Grower;

Grower *grower_new(const Features *features, const TreeRules *rules, const Context *context, Arena *arena);
/* Grows the tree of that number into `grower->tree`. Cancellation cuts it short. */
void grower_grow(Grower *grower, size_t number);

/* Subtrees of at most TWIG_ROWS rows, which wait to be grown several at a time. */
Twigs *twigs_new(size_t features, Arena *arena);
void twigs_add(Grower *grower, size_t node, const Entry *rows, size_t count);
void twigs_grow(Grower *grower);

/* Features to try, no two of one order. */
typedef struct {
    const uint8_t *feature;
    size_t count;
} Hand;

/* Draws `count` features for a node that has drawn `drawn` already. */
Hand grower_deal(Grower *grower, size_t drawn, size_t count);

/* A node's next hand: the features that the rules say, then one more at a time. `*drawn` starts at 0. */
ALWAYS_INLINE Hand grower_draw(Grower *grower, size_t *drawn)
{
    size_t before = *drawn;
    *drawn += before ? 1 : grower->rules.tried;
    if (!grower->full_hand)
        return grower_deal(grower, before, *drawn - before);
    /* Only ties are at stake, so the deck is shuffled once a tree and cut for each node. */
    return (Hand){grower->cuts[random_below(&grower->random, grower->rules.features)], grower->full_hand};
}

ALWAYS_INLINE void grower_set_leaf(Grower *grower, size_t node, double value)
{
    Tree *tree = &grower->tree;
    tree->node[node] = (Node){.threshold = FIRST_LEAF + (Key)tree->leaves};
    tree->value[tree->leaves++] = value;
}

/* Splits halfway between two neighbouring values of a feature. Returns the left child. */
ALWAYS_INLINE size_t grower_set_split(Grower *grower, size_t node, size_t feature, Key below, Key above)
{
    float low = key_value(below), high = key_value(above);
    /* On gridded data, queries lie exactly halfway. The nudge sends them left however they were rounded. */
    Key halfway = key_of((low + high) / 2 + (fabsf(low) + fabsf(high)) * 0x1p-24F);
    size_t left = grower->nodes;
    grower->nodes += 2;
    grower->tree.node[node] = (Node){
        .threshold = halfway < above ? halfway : below,
        .link = (left - node) << FEATURE_BITS | feature,
    };
    return left;
}
