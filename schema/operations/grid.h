/* Reads the grid of a map: x and y, nx and ny or x_values and y_values, and the other inputs by name. */
#pragma once

#include "engine/answers/map.h"
#include "schema/operations/names.h"

enum { MAX_BREAKPOINTS = 2000, MAX_CELLS = 1000000 };

/* What the default axes span. */
typedef enum {
    SPAN_MEASURED,
    SPAN_LOADED,    /* the same, less idle and motoring, where there is no BSFC */
    SPAN_DRIVING,   /* as the last, less motoring */
    SPAN_FROM_IDLE, /* as the last, less the speeds below idle */
    SPAN_RUNNING,   /* all at which a cycle burns fuel, if the grid is one of speed and load */
} Span;

typedef struct {
    const Model *model;
    const Model *baseline; /* or NULL */
    Span span;
    size_t breakpoints; /* of an axis, by default */
} GridDefaults;

/* Takes the values of a domain's variables from the fields, and fixes them in the grid. */
bool grid_read_fixed(Grid *grid, Fields *fields, const Domain *domain);
/* Fixes the values that are given. */
void grid_fix(Grid *grid, const Domain *domain, const Values *values);
/* Then reads the axes. The arena owns the breakpoints. The caller finishes the fields. */
bool grid_read_axes(Grid *grid, Fields *fields, const GridDefaults *defaults, Arena *arena);
/* Whether the grid is one of speed and load on which a model gives fuel flow by torque. */
bool grid_suits_simulators(const Grid *grid, const Model *model);

/* The rising breakpoints of a variable that are the member `name`. False if there is none, or after a fault.
 */
bool axis_read_values(Axis *axis, Binding binding, Fields *fields, const char *name, Arena *arena);
