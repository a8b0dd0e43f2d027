/* The search for one entry's optimum. */
#pragma once

#include "engine/answers/optimize.h"

typedef struct {
    const Optimization *problem;
    size_t entry;
    const double *margin; /* [constraint] */
    const double *wanted; /* optional, [input]: seek the allowed point nearest to this, not the lowest */
} Goal;

double search_predictions(const Optimization *problem, size_t entry);
/* If a point is wanted, `optimum` holds an allowed one already, which stays unless another is found. */
bool search_run(const Goal *goal, Optimum *optimum, Fault *fault);
