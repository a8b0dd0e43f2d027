/* Training with errors on points that a fit did not see. */
#pragma once

#include "engine/model/model.h"

typedef enum {
    VALIDATE_NOT,
    VALIDATE_USUAL, /* leave-one-out where the method has it in closed form, else folds */
    VALIDATE_BY_LEVEL,
    VALIDATE_ON_OTHER,
} ValidationPlan;

/* Of one response. */
typedef struct {
    Measurements data;
    const RowSet *rows; /* NULL means all */
    Recipe recipe;
    ValidationPlan plan;
    size_t by_input;      /* of VALIDATE_BY_LEVEL */
    Measurements other;   /* of VALIDATE_ON_OTHER; it has the same inputs */
    char *const *columns; /* as for `model_annotate`. With NULL, the model gets neither that nor relevance */
} Training;

/* Starts zeroed; see `assessment_clear`. */
typedef struct {
    Arena arena;
    Notes notes;
    double fit_seconds;
    const char *scheme;    /* NULL without validation */
    size_t fits;           /* those made for it, besides the model's own */
    RowSet tested;         /* rising: those that the metrics count */
    Predictions predicted; /* [row of the tested data]: the value and its interval, from a fit without it */
    Metrics metrics;
    bool *outlier; /* [row of the training data] */
    double relevance[MAX_INPUTS];
} Assessment;

void assessment_clear(Assessment *assessment);

static inline const Measurements *tested_data(const Training *training)
{
    return training->plan == VALIDATE_ON_OTHER ? &training->other : &training->data;
}

/* Refuses what `training_run_all` would refuse, cheaply, and estimates all of it. */
bool training_check(const Training *training, size_t responses, Cost *cost, Fault *fault);
/* Leaves out mistyped rows, and chooses the transform. The model does not depend on the plan. */
Model *training_run(const Training *training, const Context *context, Assessment *assessment, Fault *fault);
/* One model from a training and an assessment for each response. They differ only in their targets. */
Model *training_run_all(const Training *training, size_t responses, const Context *context,
                        Assessment *assessment, Fault *fault);
