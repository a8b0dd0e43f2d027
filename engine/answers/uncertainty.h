/* How far a model's answers may be off: at a point, and in a weighted sum over many. */
#pragma once

#include "engine/model/model.h"

/* One response of one model. */
typedef struct {
    const Model *model;
    size_t response;
    bool per_work; /* it is given per kWh, so a cycle weights it by work */
} Output;

static inline const Response *output_response(Output output)
{
    return model_response(output.model, output.response);
}

/* The standard deviation of what was measured, or 1 if that is 0. */
double output_spread(Output output);
/* Half of a 95 % interval around a value, from the validation's errors; NaN without a validation. */
double output_margin(Output output, double value);
/* Values with their 95 % intervals, for which that margin stands in where the method gives none. */
bool output_predict(Output output, const Query *at, double *value, double *low, double *high, Fault *fault);

/* Σ weight × prediction. No weight is negative, and a point whose weight is 0 needs no value. */
typedef struct {
    Output output;
    bool of_fuel_flow; /* the predictions are BSFC's fuel flow, in g/h */
    Query at;
    const double *weight;
} LinearSum;

bool sum_value(const LinearSum *sum, double *value, const Context *context, Fault *fault);
/* Half of the 95 % interval of a sum or, unless `less` is NULL, of its difference from another over the same
 * points. It is that of the true sum, without a new measurement's scatter. NaN if it is unknown. */
bool sum_margin(const LinearSum *sum, const LinearSum *less, double *margin, Fault *fault);
