/* Whittaker's smoother, for a table over two axes. */
#pragma once

#include "base/fault.h"

typedef struct {
    size_t count;
    const double *values; /* strictly rising */
} Breakpoints;

/* Replaces a table [y][x] by the s that minimises Σ (s − table)² + weight × Σ (second differences of s)²,
 * along both axes. A plane is left as it is. Cells that are NaN pull at nothing. */
bool smooth_table(double *table, Breakpoints x, Breakpoints y, double weight, Fault *fault);
