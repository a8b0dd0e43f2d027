/* The nearest neighbours of a point, by Euclidean distance, from a balanced k-d tree (Friedman, Bentley and
 * Finkel, 1977). The caller scales the coordinates. */
#pragma once

#include "estimators/method.h"

enum {
    MAX_NEIGHBOURS = 500,
    KDTREE_MAX_POINTS = 1 << 24, /* an index takes the last bits of a distance, to break ties */
    KDTREE_LEAF = 32,            /* points; comparing so many at once costs about as much as one more level */
};

typedef struct {
    size_t count, inputs;
    double *x[MAX_INPUTS]; /* [input][index], in the tree's own order */
    uint32_t *row;         /* [index]: the point's row as it was given. It is not archived */
    double min[MAX_INPUTS], max[MAX_INPUTS];
    /* Node n halves its range of points on one input; its children are 2n + 1 and 2n + 2. */
    uint8_t *axis;
    double *cut;
} KdTree;

typedef struct {
    size_t count;
    uint32_t index[MAX_NEIGHBOURS]; /* nearest first */
    double squared_distance[MAX_NEIGHBOURS];
} Neighbours;

/* The points to leave out of a search: those of one group. */
typedef struct {
    const size_t *group_of; /* [index] */
    size_t group;
} ExcludedGroup;

/* Copies at least one point from x[input][row]. Returns false without memory. */
bool kdtree_build(KdTree *tree, const double *const *x, size_t inputs, size_t count, Arena *arena);
/* Finds up to `wanted`. Distances that differ only by rounding tie, so the inputs' units choose nothing.
 * `without` may be NULL. */
void kdtree_nearest(const KdTree *tree, const double *point, size_t wanted, const ExcludedGroup *without,
                    Neighbours *found);
void kdtree_point(const KdTree *tree, size_t index, double point[MAX_INPUTS]);
/* From a point to `count` of the tree's, from `first` on. It reads only `inputs` and `x`. */
void kdtree_squared_distances(const KdTree *tree, const double *point, size_t first, size_t count,
                              double *out);

/* In two parts, between which stored models keep the points' values. */
void kdtree_archive_points(KdTree *tree, size_t inputs, Archive *archive);
void kdtree_archive_nodes(KdTree *tree, Archive *archive);
