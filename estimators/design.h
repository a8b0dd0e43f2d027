/* Design of experiments: the measurements that most lower a Gaussian process's posterior deviation, averaged
 * over the points where it matters. Each is chosen as if those before it had been made, and Fedorov's
 * exchange then improves the set as a whole. */
#pragma once

#include "base/context.h"

/* The first `candidates` of the points may be measured, each of them once. */
typedef struct {
    size_t points, candidates;
    const double *covariance; /* [point][point] */
    const double *noise;      /* [point]: the variance of a measurement about the true value */
    const double *weight;     /* [point]: how much its deviation matters */
    size_t inputs;
    const double *const *unit; /* [input][candidate]: the points that matter span 0 to 1 */
} Design;

typedef struct {
    size_t candidate;
    double gain;  /* the share of the present deviation that it removes */
    double error; /* as from `design_error`, once it and those before it are measured */
} Pick;

/* The weighted sum of the absolute errors to expect of new measurements. */
double design_error(const Design *design);
/* Fills in `count` picks, at most one for each candidate, by falling gain. */
bool design_choose(const Design *design, size_t count, Pick *picks, const Context *context, Fault *fault);
