/* A regression tree as a flat array, and the ways to send points down it.
 *
 * From any node the next is `node + (link >> FEATURE_BITS) + (x[feature] > threshold)`: siblings are
 * neighbours. A leaf has no link and a threshold that no key exceeds, so it leads to itself, and many points
 * can step together without asking which have arrived. */
#pragma once

#include "estimators/forest/features.h"

enum {
    FEATURE_BITS = 8,
    FIRST_LEAF = INFINITE_KEY,
    MAX_LEAVES = 1 << 22, /* so that a link reaches any node */
    CHUNK = 64,           /* points that go down a tree together */
};
_Static_assert(MAX_FOREST_FEATURES == 1 << FEATURE_BITS, "a link names any feature");

typedef struct {
    FeatureKey threshold; /* of a leaf: FIRST_LEAF + its number */
    uint32_t link;        /* the distance to the left child, then the feature */
} TreeNode;

typedef struct {
    size_t leaves;
    TreeNode *node; /* [2 × leaves - 1], the root first */
    double *value;  /* [leaf] */
} Tree;

/* The features of up to CHUNK points. */
typedef struct {
    size_t count;
    FeatureKey (*x)[CHUNK]; /* [feature][point] */
} PointChunk;

/* Adds the tree's value at each point to sum[point]. Reads the chunk's unused places too. */
void tree_add(const Tree *tree, const PointChunk *chunk, double *sum);
/* Adds each tree's value at each point of one block's chunks, all full but the last, to sum[point]. It goes
 * tree by tree, so the bits of a point's sum do not depend on its company. */
void trees_add(const Tree *trees, size_t count, size_t features, const PointChunk *chunks, size_t points,
               double *sum);
void tree_archive(Tree *tree, size_t features, Archive *archive);
