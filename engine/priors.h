/* What is known of engines before one is measured, as a Prior for `gp` and `auto`. docs/accuracy.md has the
 * reasons. */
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

/* How engines' maps of fuel per revolution vary, over its value near full load. */
typedef struct {
    /* A Willans line whose slope and friction change with speed. With n and t the speed and the load over
     * their highest, and `lug` 1 at the lowest speed and soon fading, these are the coefficients of
     * 1, n, n², t, t n, t n², t², t³, t lug and t² lug. */
    Normal trend[ENGINE_TRENDS];
    Normal kernel[MAX_KERNELS][MAX_COMPONENTS][ENGINE_FEATURES]; /* as in a KernelPrior */
} EnginePriors;

extern const EnginePriors FITTED_PRIORS;

/* The samples' y is fuel per revolution if they have a `linear_input`, which is then the load, and their
 * `per_input` is the speed. This and the next fail only when the arena does. */
const Prior *priors_for(const Samples *samples, const EnginePriors *table, Arena *arena);
/* The covariates that `priors_of_change` needs: a former model's y, and the deviation of its error. */
enum { COVARIATE_FORMER, COVARIATE_DEVIATION };
/* For an engine that differs somewhat from a former model. The samples span the space, with that model's y.
 */
const Prior *priors_of_change(const Samples *space, Arena *arena);
/* The state of an `auto` model without a measurement, for its `predict` and `covariance`. NULL stays. If the
 * prior's samples had no y, fuel is in an arbitrary unit, and only a deviation over the value means anything.
 */
const void *priors_unmeasured(const Prior *prior, Arena *arena);
/* Version 1 of `gp` and `auto` stored a few scales in place of a basis. Reads them, and restores that basis.
 */
void priors_load_v1(void *state, size_t inputs, Archive *archive);
