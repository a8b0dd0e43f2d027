/* The rows of some Measurements that a model can learn from, in the terms of the physics. */
#pragma once

#include "base/numeric.h"
#include "engine/model/model.h"

#include <math.h>

/* Speeds or loads that lie within this share of each other are one set point. */
#define SET_POINT_SCATTER 0.01

/* Chosen rows of borrowed columns. */
typedef struct {
    size_t rows, inputs;
    size_t *row;
    InputKind kind[MAX_INPUTS];
    const double *x[MAX_INPUTS]; /* [input][row of the data] */
    double min[MAX_INPUTS], max[MAX_INPUTS];
} Selection;

typedef struct {
    Domain domain;
    Selection all; /* with the load in its linear form */
    /* [row of the data]: BSFC × the linear load, which is proportional to fuel per revolution. NULL unless
     * the model follows fuel. */
    const double *fuel;
    const bool *is_case; /* [row of the data]: see Cases */
    size_t cases;
} Measured;

/* Whether the model says how much fuel is burnt at any load, with or without a BSFC there. */
static inline bool domain_follows_fuel(const Domain *domain)
{
    return domain->target_is_bsfc && domain->load_input != NO_INPUT;
}

/* The form of the load in which the physics is done: one that is proportional to torque, if there is one. */
static inline InputKind domain_linear_form(const Domain *domain)
{
    InputKind own = domain->load_input == NO_INPUT ? INPUT_OTHER : domain->input[domain->load_input].kind;
    return own == INPUT_POWER && domain->speed_input != NO_INPUT ? INPUT_TORQUE : own;
}

/* The middle of a range that is only scatter, else NaN. */
static inline double set_point(double min, double max)
{
    return max - min <= SET_POINT_SCATTER * fabs(max) ? (min + max) / 2 : NAN;
}

/* Borrows from `data`. Refuses data without a single case. */
bool measured_find(const Measurements *data, const RowSet *rows, Arena *arena, Measured *measured,
                   Fault *fault);

/* The rows for which `keep[row of the data]` holds. Fails only when `arena` does. */
bool selection_filter(const Selection *from, const bool *keep, Arena *arena, Selection *to);
void selection_find_range(Selection *selection, size_t input);
bool selection_varies(const Selection *selection, size_t input);

/* Numbers the operating points in order of first appearance: `group` gets one for each selected row.
 * Returns how many there are, or 0 if memory ran out. */
size_t repeats_group(const Selection *selection, size_t *group);
