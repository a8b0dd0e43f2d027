/* Reads the grid of a map: x and y, nx and ny or x_values and y_values, and the other inputs by name. */
#pragma once

#include "engine/answers/map.h"
#include "schema/fields.h"

enum { MAX_BREAKPOINTS = 2000, MAX_CELLS = 1000000 };

/* What the default axes span. */
typedef enum {
    SPAN_MEASURED,
    SPAN_LOADED,    /* the same, less idle and motoring, where there is no BSFC */
    SPAN_OPERATING, /* all that a simulator may ask for, if the grid is one of speed and load */
} Span;

typedef struct {
    const Model *model;
    const Model *baseline; /* or NULL */
    Span span;
    size_t breakpoints; /* of an axis, by default */
} GridDefaults;

/* The arena owns the breakpoints. The caller finishes the fields. */
bool grid_read(Grid *grid, Fields *fields, const GridDefaults *defaults, Arena *arena);
/* Whether the grid is one of speed and load on which a model gives fuel flow by torque. */
bool grid_suits_simulators(const Grid *grid, const Model *model);

/* The rising breakpoints that are the member `name`. Returns false if there is none, or after a fault. */
bool axis_read_values(Axis *axis, Fields *fields, const char *name, Arena *arena);
/* A number that an input may take, or NaN if the member is absent. */
double input_read_value(Fields *fields, const Input *input);
/* Lets the columns come along that a model's document lists as unused. */
void input_allow_unused(Fields *fields, const json_t *model);

/* What may be named to a model: its inputs, the other forms of its load, and a speed that is no input. */
typedef struct {
    size_t count;
    Input input[MAX_NAMED];
} Nameable;

/* Adds those of one model that are not there yet. */
void nameable_add(Nameable *nameable, const Domain *domain);
/* NULL if there is none of that name. */
const Input *nameable_find(const Nameable *nameable, const char *name);
