/* The inside of a model, for the files of this folder. */
#pragma once

#include "engine/model/model.h"
#include "engine/model/no_load.h"
#include "engine/model/region.h"

/* One of the inputs that the method sees, which are those that vary. */
typedef struct {
    size_t input;
    double min, span; /* of the samples */
} MethodAxis;

/* All that answers for one response. It has a region of its own, as it may be measured in other rows. */
typedef struct {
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
    double lightest, lightest_own; /* the least load with a BSFC: linear, and in the model's own form */
    NoLoad no_load;
    Region region;
    void *state;
    Arena arena;
} Predictor;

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

/* Whether it says how much fuel is burnt at any load, with or without a BSFC there. */
static inline bool follows_fuel(const Predictor *predictor)
{
    return predictor->response.is_bsfc && predictor->domain->load_input != NO_INPUT;
}

/* Where the method models fuel, which of its axes an input is; else NO_INPUT. */
int predictor_fuel_axis(const Predictor *predictor, int input);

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
