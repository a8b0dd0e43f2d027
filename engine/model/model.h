/* A model: a fitted method, with all that is needed to answer in the user's terms. It is immutable and
 * owns its data, so any thread predicts from it without a lock. */
#pragma once

#include "engine/model/measured.h"
#include "estimators/metrics.h"

typedef enum { TRANSFORM_NONE, TRANSFORM_LOG } Transform;

typedef struct Model Model;

typedef struct {
    const Method *method;
    Params params;
    Transform transform; /* the logarithm only for a target other than BSFC that is never negative */
    const Model
        *prior; /* or NULL. Only for a method that `needs_prior`; a target that it lacks is fitted afresh */
} Recipe;

enum { MAX_RESPONSES = 32 };

/* One quantity that a model predicts. */
typedef struct {
    char name[NAME_SIZE], unit[UNIT_SIZE]; /* the unit is empty if unknown */
    bool is_bsfc;
    FuelAmount amount;
    Transform transform; /* of the values that the method sees */
    Metrics validation;  /* NaN without one */
} Response;

/* The points that a response was fitted to: all, or so many of them, evenly spread. */
enum { MAX_TRAINING_POINTS = 10000 };
typedef struct {
    Query at;
    const double *value; /* as measured; NaN for BSFC without load */
    const double *row;   /* of the data set, from 1 */
} TrainingPoints;

/* The caller's arrays, one value a row. Those left NULL are not computed. NaN is null. */
typedef struct {
    size_t response;    /* the one that is asked for */
    bool bare;          /* the method's own answer: no extension to light loads, and no bound on efficiency */
    double *value;      /* BSFC (NaN without load), or the other target */
    double *low, *high; /* its 95 % interval for a new measurement */
    double *fuel_g_h;
    double *inside;    /* 1 within the measured region, else 0 */
    double *reachable; /* 1 under the full-load curve, else 0; NaN without a curve */
    double *beyond;    /* how far outside the region, for a search to follow; 0 exactly where inside */
} Predictions;

/* Refuses what `model_fit` would refuse, cheaply, and estimates one fit. */
bool model_check(const Measurements *data, const RowSet *rows, const Recipe *recipe, Cost *cost,
                 Fault *fault);
Model *model_fit(const Measurements *data, const RowSet *rows, const Recipe *recipe, const Context *context,
                 Notes *notes, Fault *fault);
/* A model of a domain without a measurement, for its values and covariance alone, of which only the ratio
 * means anything. It borrows from the domain. */
Model *model_unmeasured(const Domain *domain, const Model *prior, Fault *fault);
void model_free(Model *model);

/* Gives a model of one response, before it is shared, what its predictions do not need: the units, the names
 * of the data set's columns (which end with NULL), the training points and, unless NULL, its errors. */
bool model_annotate(Model *model, const Measurements *data, const RowSet *rows, char *const *columns,
                    const Metrics *validation, Fault *fault);
/* Release 1.0.0 stored none of that with a model. */
bool model_is_annotated(const Model *model);

/* Its engine has the motoring curve that was given, else the one that motoring rows show, else an
 * estimate. */
const Domain *model_domain(const Model *model);
const Method *model_method(const Model *model);
/* At least one. BSFC, if it is among them, is the first. */
size_t model_response_count(const Model *model);
const Response *model_response(const Model *model, size_t response);
const TrainingPoints *model_training_points(const Model *model, size_t response);
/* Whether a row of its data set, from 0, was kept from it: by the request, or as mistyped. */
bool model_left_out(const Model *model, size_t row);
size_t model_bytes(const Model *model);
bool model_predict(const Model *model, const Query *query, const Predictions *out, const Context *context,
                   Fault *fault);
/* Predicts at complete rows of measurements that have the model's inputs. */
bool model_predict_rows(const Model *model, const Measurements *data, const RowSet *rows,
                        const Predictions *out, const Context *context, Fault *fault);
/* The covariance of a response's errors between the points of `a` and `b`, as [a's row][b's row], and the
 * variance of a new measurement at each of `b`. Both are of its value, or of the fuel flow in g/h, and are 0
 * where that is null. The method must have a covariance. */
bool model_covariance(const Model *model, size_t response, bool of_fuel_flow, const Query *a, const Query *b,
                      double *covariance, double *noise, Fault *fault);
/* The part of that covariance which does not cancel in the difference from another model, as it does where
 * one is the other's prior or both have the same. The difference's covariance is the sum of both models'
 * parts. */
bool model_unshared_covariance(const Model *model, const Model *other, size_t response, bool of_fuel_flow,
                               const Query *a, const Query *b, double *covariance, Fault *fault);
/* A rough estimate for one row on one core, by which to bound a request. */
double model_predict_seconds(const Model *model, bool intervals);

/* The caller must free() the bytes. */
void *model_save(const Model *model, size_t *size, Fault *fault);
Model *model_load(const void *bytes, size_t size, Fault *fault);
/* The same bytes, through a stream. */
bool model_write(const Model *model, Stream *stream, Fault *fault);
Model *model_read(Stream *stream, Fault *fault);
