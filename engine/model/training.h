/* Training with errors on points that a fit did not see. */
#pragma once

#include "engine/model/model.h"

typedef enum {
    VALIDATE_NOT,
    VALIDATE_USUAL, /* leave-one-out where the method has it in closed form, else folds */
    VALIDATE_BY_LEVEL,
    VALIDATE_ON_OTHER,
} ValidationPlan;

typedef struct {
    Measurements data;
    const RowSet *rows; /* NULL means all */
    Recipe recipe;
    ValidationPlan plan;
    size_t by_input;    /* of VALIDATE_BY_LEVEL */
    Measurements other; /* of VALIDATE_ON_OTHER; it has the same inputs */
} Training;

/* Starts zeroed; the caller clears the arena. */
typedef struct {
    Arena arena;
    double fit_seconds;
    const char *scheme;    /* NULL without validation */
    size_t fits;           /* those made for it, besides the model's own */
    RowSet tested;         /* rising */
    Predictions predicted; /* [row of the tested data]: the value and its interval, from a fit without it */
    Metrics metrics;
    bool *outlier; /* [row of the training data] */
} Assessment;

static inline const Measurements *tested_data(const Training *training)
{
    return training->plan == VALIDATE_ON_OTHER ? &training->other : &training->data;
}

/* Refuses what `training_run` would refuse, cheaply, and estimates all of it. */
bool training_check(const Training *training, Cost *cost, Fault *fault);
/* The model is the one that `model_fit` gives, whatever the plan. */
Model *training_run(const Training *training, const Context *context, Notes *notes, Assessment *assessment,
                    Fault *fault);
