/* The inside of a model, for the files of this folder. */
#pragma once

#include "engine/model/discrepancy.h"
#include "engine/model/model.h"
#include "engine/model/no_load.h"
#include "engine/model/region.h"

/* One of the inputs that the method sees, which are those that vary. */
typedef struct {
    size_t input;
    double min, span; /* of the samples */
} MethodAxis;

typedef struct Predictor Predictor;

/* Each model of a chain of priors is stored within the next, and asked in each of its predictions. */
enum { MAX_GENERATIONS = 10 };

/* A response of the model that was a predictor's prior, and how the predictor's points are put to it. */
typedef struct {
    const Model *model; /* NULL if there is none */
    const Predictor *source;
    Model *owned;             /* the same model, unless that is borrowed */
    size_t input[MAX_INPUTS]; /* [its input]: ours */
    InputKind load_form;      /* in which the two engines are compared */
    double load_factor;       /* its load over ours */
    double value_factor;      /* our value over its */
} Former;

/* What a predictor assumes where its method has no say. It is stored, so that it may change for new ones. */
typedef struct {
    double reach;            /* a method is asked no further from its samples than so many of their ranges */
    double idle_uncertainty; /* how far off the fuel at zero load may be, as a share of it */
    double motoring_uncertainty; /* and an estimated motoring load */
    /* As a prior without intervals: its relative error if it was not validated, and the share of the highest
     * load below which that error grows. */
    double unvalidated_error, rough_below;
} EdgePriors;

/* All that answers for one response. It has a region of its own, as it may be measured in other rows. */
struct Predictor {
    const Domain *domain; /* the model's */
    const Method *method;
    Response response;
    TrainingPoints training;
    bool is_fuel; /* the method models fuel per revolution, which is finite at idle and under motoring */
    size_t axis_count;
    MethodAxis axes[MAX_INPUTS];
    double log_offset;             /* added to a value before its logarithm is taken */
    double typical;                /* the samples' mean, for where a method's arithmetic overflows */
    double floor;                  /* of the value; for BSFC, at the highest credible efficiency */
    double lightest, lightest_own; /* the least load of a case: linear, and in the model's own form */
    EdgePriors edge;
    NoLoad no_load;
    Region region;
    Discrepancy discrepancy;
    Former former;
    void *state;
    Arena arena;
};

struct Model {
    Domain domain;
    size_t responses;
    Predictor *predictor[MAX_RESPONSES];
    size_t row_bytes;
    uint8_t *chosen; /* a bit for each row of the data set: it was not left out */
    Arena arena;     /* owns what the domain borrows */
};

/* Appends an empty one. NULL without memory. */
Predictor *model_add_predictor(Model *model, const Method *method);

/* Moves the only response of another model with the same inputs to the end of this one's. */
void model_take_response(Model *model, Model *other);
/* Gives the domain curves of its own, in Nm. A stated motoring curve stays. */
bool model_own_curves(Model *model, Fault *fault);

/* Whether it says how much fuel is burnt at any load, by the rules of idle and motoring. */
static inline bool follows_fuel(const Predictor *predictor)
{
    return (predictor->response.is_bsfc || predictor->response.amount != FUEL_NONE) &&
           predictor->domain->load_input != NO_INPUT;
}

/* Where the method models fuel, which of its axes an input is; else NO_INPUT. */
int predictor_fuel_axis(const Predictor *predictor, int input);

/* These three fail only without memory. The first gives values and the upper ends of their intervals, unless
 * `high` is NULL, at points of our domain. */
bool former_predict(const Former *former, const Domain *domain, const Query *points, double *value,
                    double *high);
/* The method's points for `rows` of a query's rows, in an order unless that is NULL. */
bool predictor_points(Points *points, const Predictor *predictor, const Query *query, const size_t *order,
                      size_t first, size_t rows, bool bare, Arena *arena);
/* Gives the method's points the former model's y and its deviation. */
bool predictor_add_covariates(const Predictor *predictor, Points *points, Arena *arena);

/* Turns the method's answer for one row of a query into that row of the predictions. */
void predictor_interpret(const Predictor *predictor, const Query *query, size_t row, double mean,
                         double margin, const Predictions *out);

/* What a method that `holds_out` says of each case, by row of the data. */
typedef struct {
    Predictions predictions;
    bool *outlier;
} HeldOutRows;

/* As `model_fit`; `by_row` may be NULL. */
Model *model_fit_holding_out(const Measurements *data, const RowSet *rows, const Recipe *recipe,
                             const Context *context, Notes *notes, const HeldOutRows *by_row, Fault *fault);
