/* Pools rows into sites: repeats of one operating point, and where there are more points than an exact
 * process can take, whole cells of neighbours. Every row counts towards the mean of its site. */
#pragma once

#include "estimators/gp/process.h"

enum { MAX_SITES = 4000 }; /* their covariance takes 128 MB, and about a second to factorise */

typedef struct {
    size_t count;
    size_t *members;
    size_t axis; /* of the next cut */
    double middle, spread;
} PartitionCell;

typedef struct {
    size_t count;
    PartitionCell *cell;
} Partition;

/* Halves, at the mean of their widest input, the cells that hold over `capacity` points, the most spread out
 * first, until none is left or there are `max_cells`. Lengths are multiplied by each input's `importance`,
 * unless that is NULL. No cell is empty. Fails only when the arena does. */
bool partition_points(Partition *partition, const Points *points, const double *importance, size_t capacity,
                      size_t max_cells, Arena *arena);

typedef struct {
    Observations sites;
    Points centres;
    size_t *site_of; /* [row] */
    size_t *start;   /* [site + 1]: where its rows start in `row` */
    size_t *row;
    bool *outvoted; /* [row]: it disagrees grossly with others of its site */
    double scatter; /* the variance of a new row about its site, for a magnitude of 1 */
} Pooling;

size_t pooling_capacity(size_t inputs);
/* Cells are narrow along the inputs of high `importance`. The sites' values are yet to be set. */
bool pooling_init(Pooling *pooling, const Basis *basis, const Samples *samples, const double *importance,
                  Arena *scratch);
/* Gives each site a guess at its centre, plus the mean of what its rows exceed their own guesses by. The
 * better the guesses, the less it matters that the rows are not at the centre. */
bool pooling_average(Pooling *pooling, const double *site_guess, const double *row_excess);
