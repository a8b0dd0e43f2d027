/* The features and trends of an engine's map, as the formulas of a Gaussian process's basis. */
#pragma once

#include "estimators/gp/prior.h"

/* An input's features. The first three stretch its axis: evenly, at its low end and at its high end. The
 * others say how a logarithmic amplitude changes along it: towards one end, or towards both. */
enum { ALONG, LOW_END, HIGH_END, TILT, BOW, INPUT_FEATURES };

enum {
    FEATURE_LOG_MAGNITUDE = FEATURE_ONE + 1,
    FEATURE_LOG_FACTOR, /* of what a component is in proportion to: the load, or a former model's error */
    FEATURE_SPEED_BY_LOAD,
    FIRST_INPUT_FEATURE,
    /* Where a table of priors has the features of each kind of input. */
    OF_SPEED = FIRST_INPUT_FEATURE,
    OF_LOAD = OF_SPEED + INPUT_FEATURES,
    ENGINE_FEATURES = OF_LOAD + INPUT_FEATURES,
};

enum { ENGINE_TRENDS = 10 };

/* The covariates that `priors_of_change` needs: a former model's y, and the deviation of its error. */
enum { COVARIATE_FORMER, COVARIATE_DEVIATION };

/* Every number in the features' formulas, but for those that the data set. */
typedef struct {
    double idle_load, light_load, low_end_width, reach, usual_speed, min_load, max_load;
    double plain_deviation, plain_magnitude, setting_on_friction, setting_on_slope;
    double quadratic_deviation, outside_deviation;
    size_t max_crossed_inputs;
} BasisConstants;

extern const BasisConstants BASIS_CONSTANTS;

enum { TREND_FRICTION = 0, TREND_SLOPE = 3 };

/* What a prior starts from: other engines, nothing but smoothness, or a former model of this engine. */
typedef enum { FROM_ENGINES, FROM_NOTHING, FROM_FORMER } PriorOrigin;

/* A basis in the making. */
typedef struct {
    Basis *basis;
    const BasisConstants *constants;
    int speed, load; /* the inputs, where y is fuel; else NO_INPUT */
    PriorOrigin origin;
    const bool *is_new; /* [input], from a former model: it lacks that setting */
    double top_speed, top_load;
    Normal trend[ENGINE_TRENDS];
} BasisBuilder;

static inline size_t first_feature(size_t input)
{
    return FIRST_INPUT_FEATURE + INPUT_FEATURES * input;
}

/* Completes a basis that has its inputs, offset and scale. */
void features_describe(BasisBuilder *b);
/* Version 1 of `gp` and `auto` stored a few scales in place of a basis. Reads them, and restores that basis.
 */
void features_load_v1(void *state, size_t inputs, Archive *archive);
