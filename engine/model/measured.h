/* The columns that a model is fitted to, and the rows of them that it can learn from, in the terms of the
 * physics. */
#pragma once

#include "base/numeric.h"
#include "engine/domain.h"

#include <math.h>

/* How a target other than BSFC tells the fuel that is burnt, in whatever unit: as an amount, or as an
 * efficiency, which is the load over the fuel per revolution. */
typedef enum { FUEL_NONE, FUEL_PER_HOUR, FUEL_PER_STROKE, FUEL_AS_EFFICIENCY } FuelAmount;

/* An amount over the fuel per revolution, but for a constant. */
static inline double fuel_amount_scale(FuelAmount amount, const Domain *domain, double speed_rpm)
{
    return amount == FUEL_PER_HOUR && domain->speed_input != NO_INPUT ? speed_rpm : 1;
}

/* Borrowed columns of a data set. NaN is a missing value; a row that lacks what a fit needs is skipped. */
typedef struct {
    size_t rows, inputs;
    Input input[MAX_INPUTS];
    const double *x[MAX_INPUTS];
    const char *target_name, *target_unit; /* the unit may be NULL */
    const double *target;
    bool target_is_bsfc;
    FuelAmount target_amount;
    const double *speed_rpm, *torque_nm, *fuel_g_h, *source_line; /* NULL where unknown */
    const bool *left_out; /* [row]: those that count as absent; or NULL */
    const Engine *engine;
} Measurements;

/* Of the values that are not missing. */
void target_range(const Measurements *data, const RowSet *rows, double *min, double *max);
/* Whether the target cannot be negative, as its unit and its measured range show. */
bool target_is_never_negative(const Measurements *data, double min, double max);
/* From the fuel flow and the power or, without those, the target if it is BSFC; else NaN. */
double measurements_bsfc(const Measurements *data, size_t row);
/* All rows, some of which may be incomplete. */
Query measurements_query(const Measurements *data);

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
    /* [row of the data]: in proportion to fuel per revolution. It is BSFC × the linear load, that
     * load over an efficiency, or an amount over its scale. NULL unless the model follows fuel. */
    const double *fuel;
    const bool *is_case; /* [row of the data]: see Cases */
    size_t cases;
} Measured;

/* Borrows from `data`. Refuses data without a single case. */
bool measured_find(const Measurements *data, const RowSet *rows, Arena *arena, Measured *measured,
                   Fault *fault);

/* The rows for which `keep[row of the data]` holds. Fails only when `arena` does. */
bool selection_filter(const Selection *from, const bool *keep, Arena *arena, Selection *to);
void selection_find_range(Selection *selection, size_t input);
bool selection_varies(const Selection *selection, size_t input);

/* `repeats_group` of the selected rows, in the inputs that vary. */
size_t selection_group(const Selection *selection, size_t *group);

/* The rows that errors are counted on: they are complete and, for fuel in any form, under load. */
typedef struct {
    size_t count, groups;
    size_t *row;
    size_t *group; /* repeats of one operating point share a group, and belong on one side of a split */
} Cases;

bool cases_find(const Measurements *data, const RowSet *rows, Arena *arena, Cases *cases, Fault *fault);
