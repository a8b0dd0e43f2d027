/* Cuts points into compact cells, by halving one cell after another at the mean of its widest input. */
#pragma once

#include "estimators/method.h"

typedef struct {
    size_t count;
    size_t *members;
    size_t axis; /* of the next cut */
    double middle, spread;
} Cell;

typedef struct {
    size_t count;
    Cell *cell;
} Partition;

/* Cuts the cells that hold over `capacity` points, the most spread out first, until none is left or there
 * are `max_cells`. Lengths are multiplied by each input's `importance`, unless that is NULL. No cell is
 * empty. Fails only when the arena does. */
bool partition_points(Partition *partition, const Points *points, const double *importance, size_t capacity,
                      size_t max_cells, Arena *arena);
