/* The breakpoints and cells with which a small look-up table errs least. */
#pragma once

#include "engine/answers/lookup_table.h"

/* Along one axis. The fit's work grows with the fourth power, and a larger table errs little anyway. */
enum { MAX_FITTED_BREAKPOINTS = 64 };

/* Moves the inner breakpoints of the axes that are `movable` (x, y), and returns the cells that err least.
 * Rows without load keep their places, and are NaN. The arena owns both. */
double *lookup_fit(Tabulated what, Grid *grid, const bool movable[2], Arena *arena, const Context *context,
                   Fault *fault);
/* How many predictions that makes, at most. */
size_t lookup_fit_predictions(const Grid *grid);
