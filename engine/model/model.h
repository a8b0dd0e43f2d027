/* A model: a fitted method, with all that is needed to answer in the user's terms. It is immutable and
 * owns its data, so any thread predicts from it without a lock. */
#pragma once

#include "engine/engine.h"
#include "estimators/method.h"

typedef struct {
    char name[NAME_SIZE];
    InputKind kind;
} Input;

/* Borrowed columns of a data set. NaN is a missing value; a row that lacks what a fit needs is skipped. */
typedef struct {
    size_t rows, inputs;
    Input input[MAX_INPUTS];
    const double *x[MAX_INPUTS];
    const char *target_name;
    const double *target;
    bool target_is_bsfc;
    const double *speed_rpm, *torque_nm, *fuel_g_h; /* NULL where unknown */
    const Engine *engine;
} Measurements;

typedef struct {
    const Method *method;
    Params params;
} Recipe;

/* Rows of some Measurements, counted from 0. */
typedef struct {
    size_t count;
    const size_t *index;
} RowSet;

typedef struct Model Model;

typedef struct {
    const Method *method;
    size_t inputs;
    Input input[MAX_INPUTS];
    double min[MAX_INPUTS], max[MAX_INPUTS]; /* the measured ranges */
    /* [InputKind]: the measured range of the load in each of its forms; NaN where that form is unknown. */
    double min_load[INPUT_BMEP + 1], max_load[INPUT_BMEP + 1];
    int speed_input, load_input;         /* or NO_INPUT */
    double min_speed_rpm, max_speed_rpm; /* whether or not speed is an input; NaN if unknown */
    double min_torque_nm, max_torque_nm; /* where the load is no input, else NaN */
    double fixed_speed_rpm;              /* where all rows share one speed that is no input, else NaN */
    char target_name[NAME_SIZE];
    bool target_is_bsfc;
    Engine engine; /* where no motoring curve was given, it has the one that motoring rows show */
} Domain;

typedef struct {
    size_t rows;
    const double *x[MAX_INPUTS]; /* in the order of the model's inputs; finite */
    InputKind load_form;         /* the form of x[load_input]; INPUT_OTHER means the model's own */
    const double *speed_rpm;     /* optional, where speed is no input */
    const double *torque_nm;     /* optional, where the load is no input */
    bool bare; /* the method's own answer: no extension to light loads, and no bound on efficiency */
} Query;

/* The caller's arrays, one value a row. Those left NULL are not computed. NaN is null. */
typedef struct {
    double *value;      /* BSFC (NaN without load), or the other target */
    double *low, *high; /* its 95 % interval for a new measurement */
    double *fuel_g_h;
    double *inside;    /* 1 within the measured region, else 0 */
    double *reachable; /* 1 under the full-load curve, else 0; NaN without a curve */
    double *beyond;    /* how far outside the region, for a search to follow; 0 exactly where inside */
} Predictions;

/* A column's values at some rows: a new array, or the column itself if `rows` or `column` is NULL. */
const double *rows_gather(const double *column, const RowSet *rows, Arena *arena);

/* The rows that errors are counted on: they are complete and, for BSFC, under load. */
typedef struct {
    size_t count, groups;
    size_t *row;
    size_t *group; /* repeats of one operating point share a group, and belong on one side of a split */
} Cases;

/* NULL `rows` means all, here and below. */
bool cases_find(const Measurements *data, const RowSet *rows, Arena *arena, Cases *cases, Fault *fault);

/* Refuses what `model_fit` would refuse, cheaply, and estimates one fit. */
bool model_check(const Measurements *data, const RowSet *rows, const Recipe *recipe, Cost *cost,
                 Fault *fault);
Model *model_fit(const Measurements *data, const RowSet *rows, const Recipe *recipe, const Context *context,
                 Notes *notes, Fault *fault);
void model_free(Model *model);

const Domain *model_domain(const Model *model);
size_t model_bytes(const Model *model);
bool model_predict(const Model *model, const Query *query, const Predictions *out, const Context *context,
                   Fault *fault);
/* Predicts at complete rows of measurements that have the model's inputs. `bare` is as in a Query. */
bool model_predict_rows(const Model *model, const Measurements *data, const RowSet *rows, bool bare,
                        const Predictions *out, const Context *context, Fault *fault);
/* A rough estimate for one row on one core, by which to bound a request. */
double model_predict_seconds(const Model *model, bool intervals);
/* The speed of a query's row: an input, given beside them, or the one measured; else NaN. */
double query_speed_rpm(const Domain *domain, const Query *query, size_t row);
/* The load of a query's row in any form; NaN where that does not follow. */
double query_load(const Domain *domain, const Query *query, size_t row, InputKind form);

/* The caller must free() the bytes. */
void *model_save(const Model *model, size_t *size, Fault *fault);
Model *model_load(const void *bytes, size_t size, Fault *fault);
