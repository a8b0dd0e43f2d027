#pragma once

#include "engine/answers/map.h"

/* Replaces a table [y][x] by the s that minimises Σ (s − table)² + weight × Σ (second differences of s)²,
 * along both axes (Whittaker's smoother). A plane is left as it is. Cells that are NaN pull at nothing. */
bool table_smooth(double *table, const Grid *grid, double weight, Fault *fault);
