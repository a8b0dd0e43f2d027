/* Training with errors on points that a fit did not see. */
#pragma once

#include "engine/model/training.h"
#include "estimators/metrics.h"

/* Starts zeroed; the caller clears the arena. */
typedef struct {
    Arena arena;
    double fit_seconds;
    const char *scheme;                              /* NULL without validation */
    size_t fits;                                     /* those made for it, besides the model's own */
    RowSet tested;                                   /* rising; of the other data, if that is the plan */
    const double *measured, *predicted, *low, *high; /* [tested] */
    Metrics metrics;
    bool *outlier; /* [row of the training data] */
} Assessment;

/* Refuses what `training_run` would refuse, cheaply, and estimates all of it. */
bool training_check(const Training *training, Cost *cost, Fault *fault);
/* The model is the one that `model_fit` gives, whatever the plan. */
Model *training_run(const Training *training, const Context *context, Notes *notes, Assessment *assessment,
                    Fault *fault);
