/* The inside of a model, for the files of this directory. */
#pragma once

#include "engine/model/points.h"
#include "engine/model/region.h"
#include "engine/model/unloaded.h"

/* One of the inputs that the method sees, which are those that vary. */
typedef struct {
    size_t input;
    double min, span; /* of the samples */
} MethodAxis;

struct Model {
    Domain domain;
    const Method *method;
    Response response;
    TrainingPoints training;
    bool is_fuel; /* as in Samples */
    size_t axis_count;
    MethodAxis axes[MAX_INPUTS];
    double typical;                /* the samples' mean, for where a method's arithmetic overflows */
    double floor;                  /* of the value; for BSFC, at the highest credible efficiency */
    double lightest, lightest_own; /* the least load with a BSFC: linear, and in the model's own form */
    Unloaded unloaded;
    Region region;
    void *state;
    Arena arena;
};

/* Whether the model says how much fuel is burnt at any load, with or without a BSFC there. */
static inline bool follows_fuel(const Model *model)
{
    return model->response.is_bsfc && model->domain.load_input != NO_INPUT;
}

/* Points without columns as yet. */
Points model_empty_points(const Model *model, size_t rows);

/* Turns the method's answer for one row of a query into that row of the predictions. */
void model_interpret(const Model *model, const Query *query, size_t row, double mean, double margin,
                     const Predictions *out);

/* What a method that `holds_out` says of each case, by row of the data. */
typedef struct {
    Predictions predictions;
    bool *outlier;
} Verdicts;

/* As `model_fit`; `verdicts` may be NULL. */
Model *model_fit_judging(const Measurements *data, const RowSet *rows, const Recipe *recipe,
                         const Context *context, Notes *notes, const Verdicts *verdicts, Fault *fault);
