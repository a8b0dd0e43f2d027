/* Values and limits by name, bound to a domain's inputs.
 *
 * A variable is whatever can be given a value: an input, another form of the load, or a speed or a torque
 * that stands beside the inputs. Speed and the loads are numbered by their InputKind; the settings follow. */
#pragma once

#include "engine/domain.h"

#include <math.h>

enum {
    NO_VARIABLE = INPUT_OTHER,
    FIRST_SETTING = INPUT_BMEP + 1,
    MAX_VARIABLES = FIRST_SETTING + MAX_INPUTS,
};

static inline bool variable_is_load(size_t variable)
{
    return variable > INPUT_SPEED && variable < FIRST_SETTING;
}

/* The variable that has the kind of `like`, or for a setting its name; else NO_VARIABLE. */
size_t variable_find(const Domain *domain, const Input *like);
size_t variable_of_input(const Domain *domain, size_t input);
/* The input that a variable sets, or NO_INPUT. */
int variable_input(const Domain *domain, size_t variable);

/* Makes a column the values of a variable. NO_VARIABLE is passed over. */
void query_bind(Query *query, const Domain *domain, size_t variable, const double *column);
/* The value of an input, or of any form of the load, in a row. */
double query_value(const Domain *domain, const Query *query, size_t variable, size_t row);
/* The same points in another domain, which has no inputs that theirs lacks. */
Query query_rebind(const Query *query, const Domain *from, const Domain *to);

/* A query that owns its columns, and grows. */
typedef struct {
    Query query;
    size_t capacity;
    double *column[MAX_INPUTS];
} QueryBuffer;

/* It has no rows yet. A `load_form` of INPUT_OTHER is the domain's own. The caller checks the arena. */
QueryBuffer query_buffer_new(const Domain *domain, InputKind load_form, size_t capacity, Arena *arena);
/* Appends a row of a query, with its load in the buffer's form. */
void query_buffer_append(QueryBuffer *buffer, const Domain *domain, const Query *query, size_t row);

typedef struct {
    double of[MAX_VARIABLES]; /* NaN where none is given */
} Values;

typedef struct {
    double min, max; /* equal if the quantity is fixed; infinite if it is not limited */
} Limit;

typedef struct {
    Limit of[MAX_VARIABLES];
} Limits;

static inline bool limit_is_fixed(Limit limit)
{
    return limit.min == limit.max;
}

static inline bool limit_is_open(Limit limit)
{
    return limit.min == -INFINITY && limit.max == INFINITY;
}

/* Whether a limit lies outside a measured range, by more than a set point scatters. False if either is NaN.
 */
bool limit_misses(Limit limit, Limit range);

Values values_none(void);
Limits limits_none(void);
/* Whether a row of a query meets the limits on every input, and on every form of the load. */
bool limits_admit(const Limits *limits, const Domain *domain, const Query *query, size_t row);

/* What some limits leave of a domain's ranges. A fixed value may lie outside those. */
typedef struct {
    bool empty;
    InputKind load_form;     /* one that is fixed, or else limited, so that its limits can be met exactly */
    Limit range[MAX_INPUTS]; /* [input] */
    size_t free_count, free_input[MAX_INPUTS];
} Box;

Box limits_box(const Limits *limits, const Domain *domain);
