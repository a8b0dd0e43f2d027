/* Where an engine is asked about: the inputs, their ranges and forms, and the engine's facts. A model has
 * one, and so has a plan, which comes before any measurement. */
#pragma once

#include "engine/engine.h"
#include "estimators/method.h"

enum { UNIT_SIZE = 32 };

typedef struct {
    char name[NAME_SIZE];
    InputKind kind;
    char unit[UNIT_SIZE]; /* empty if unknown */
    bool is_response;     /* measured, and not set: nothing may choose its value */
} Input;

/* A range is NaN where it is unknown. The curves and the names of the columns are borrowed. */
typedef struct {
    size_t inputs;
    Input input[MAX_INPUTS];
    double min[MAX_INPUTS], max[MAX_INPUTS];
    int speed_input, load_input;                               /* or NO_INPUT */
    double min_load[INPUT_BMEP + 1], max_load[INPUT_BMEP + 1]; /* [InputKind]: the load in each form */
    double min_speed_rpm, max_speed_rpm;                       /* whether or not speed is an input */
    double min_torque_nm, max_torque_nm;                       /* only where the load is no input */
    double fixed_speed_rpm; /* where all points share one speed that is no input, else NaN */
    Engine engine;
    bool motoring_is_estimate; /* neither a curve nor rows of negative load were given */
    /* The names of all the data set's columns. Those that are no inputs may come along with a point. */
    size_t columns;
    char (*column)[NAME_SIZE];
} Domain;

/* Points of a domain, as borrowed columns. */
typedef struct {
    size_t rows;
    const double *x[MAX_INPUTS]; /* in the order of the inputs; finite */
    InputKind load_form;         /* the form of x[load_input]; INPUT_OTHER means the domain's own */
    const double *speed_rpm;     /* optional, where speed is no input */
    const double *torque_nm;     /* optional, where the load is no input */
} Query;

/* Some rows of a table or a query, counted from 0. A NULL RowSet stands for all. */
typedef struct {
    size_t count;
    const size_t *index;
} RowSet;

static inline size_t rows_count(const RowSet *rows, size_t all)
{
    return rows ? rows->count : all;
}

static inline size_t rows_at(const RowSet *rows, size_t i)
{
    return rows ? rows->index[i] : i;
}

/* A domain whose ranges are unknown. Refuses two forms of the load. */
bool domain_init(Domain *domain, const Input *input, size_t inputs, const Engine *engine, Fault *fault);
/* Sets the ranges to those of some points: the measurements, or the corners of a plan. */
void domain_set_ranges(Domain *domain, const Query *points, const RowSet *rows);
/* Whether two inputs are one quantity, as all forms of the load are. */
bool input_matches(const Input *a, const Input *b);
/* The input of that name, or the load in any form; else NO_INPUT. */
int domain_find_input(const Domain *domain, const Input *like);
bool domain_has_column(const Domain *domain, const char *name);
/* The form of the load that is an input, or INPUT_OTHER. */
InputKind domain_load_form(const Domain *domain);
/* The form in which the physics is done: one that is proportional to torque, if there is one. */
InputKind domain_linear_form(const Domain *domain);

/* Of the full-load curve; NaN without one. */
double domain_peak_torque_nm(const Domain *domain);
/* One engine's torque over another's at the same BMEP; NaN unless both displacements are known. */
double domain_size_ratio(const Domain *domain, const Domain *other);

/* The speed of a query's row: an input, given beside them, or the one measured; else NaN. */
double query_speed_rpm(const Domain *domain, const Query *query, size_t row);
/* The load of a query's row in any form; NaN where that does not follow. */
double query_load(const Domain *domain, const Query *query, size_t row, InputKind form);
/* Any input of a query's row. If it is the load, it is in that form. */
double query_input(const Domain *domain, const Query *query, size_t row, size_t input, InputKind form);

/* At most `max` of some rows, evenly spread. `index` has room for them, and may be the rows' own. */
RowSet rows_spread(const RowSet *rows, size_t all, size_t max, size_t *index);
/* A column's values at some rows: a new array, or the column itself if `rows` or `column` is NULL. */
const double *rows_gather(const double *column, const RowSet *rows, Arena *arena);

/* A bench holds a speed or a load to about this share, so values that lie so close are one set point. */
#define SET_POINT_SCATTER 0.01

/* The middle of a range that is only scatter, else NaN. */
double set_point(double min, double max);
