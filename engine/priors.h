/* What is known of engines before one is measured, as a Prior for `gp` and `auto`. docs/accuracy.md has the
 * reasons. */
#pragma once

#include "engine/features.h"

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
/* For an engine that differs somewhat from a former model. The samples span the space, with that model's y.
 * `is_new` says of each of their inputs whether it is a setting that the former model lacks. */
const Prior *priors_of_change(const Samples *space, const bool *is_new, Arena *arena);
/* The state of an `auto` model without a measurement, for its `predict` and `covariance`. NULL stays. If the
 * prior's samples had no y, fuel is in an arbitrary unit, and only a deviation over the value means anything.
 */
const void *priors_unmeasured(const Prior *prior, Arena *arena);
