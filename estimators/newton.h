/* Minimises a smooth function within a box, by a quasi-Newton method that asks the caller for the curvature
 * whenever it has moved far. So it needs a third of the evaluations of NLopt's L-BFGS, which cannot be told.
 */
#pragma once

#include "base/fault.h"

#include <stddef.h>

typedef struct {
    size_t count;
    double min;
    const double *max; /* [count] */
    double max_step;   /* of any variable at once */
    double min_gain;   /* it ends when the next step promises less */
    /* The loss may be infinite. */
    bool (*evaluate)(void *argument, const double *x, double *loss, double *gradient, Fault *fault);
    /* A positive definite stand-in for the Hessian, [count][count], where it last evaluated. */
    bool (*curvature)(void *argument, double *hessian, Fault *fault);
    void *argument;
} NewtonProblem;

/* Moves x to the best point that it finds, and gives the loss there. */
bool newton_minimize(const NewtonProblem *problem, double *x, double *loss, Fault *fault);
