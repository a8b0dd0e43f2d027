/* A map as a controller or a simulator uses it: a table that is read by bilinear interpolation. Its errors
 * are relative, and are counted over the part of the measured region that it covers, under load. */
#pragma once

#include "engine/answers/map.h"

/* Along one axis. The fit's work grows with the fourth power, and a larger table errs little anyway. */
enum { MAX_FITTED_BREAKPOINTS = 64 };

/* What a table holds. */
typedef struct {
    const Model *model;
    size_t response;
    bool is_fuel; /* the fuel flow that goes with the response, which is BSFC */
} Tabulated;

/* NaN if the table covers none of the region. */
typedef struct {
    double mean_pct, max_pct;
} TableError;

/* Cells that are NaN count as filled in from the model. */
bool lookup_error(Tabulated what, const Grid *grid, const double *cells, TableError *error,
                  const Context *context, Fault *fault);

/* Moves the inner breakpoints of the axes that are `movable` (x, y), and returns the cells that err least.
 * Rows without load keep their places, and are NaN. The arena owns both. */
double *lookup_fit(Tabulated what, Grid *grid, const bool movable[2], Arena *arena, const Context *context,
                   Fault *fault);

/* How many predictions each of the two makes, at most. */
size_t lookup_error_predictions(void);
size_t lookup_fit_predictions(const Grid *grid);
