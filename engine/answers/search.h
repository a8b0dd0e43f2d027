/* The search for one entry's optimum. */
#pragma once

#include "engine/answers/optimize.h"

typedef struct {
    double margin[MAX_CONSTRAINTS];
    bool has_aim; /* seek the allowed point that is nearest to `aim`, not the lowest */
    double aim[MAX_INPUTS];
} Goal;

double search_evaluations(const Optimization *problem, size_t entry);
/* With an aim, `optimum` holds an allowed point already, which stays unless another is found. */
bool search_run(const Optimization *problem, size_t entry, const Goal *goal, Optimum *optimum, Fault *fault);
