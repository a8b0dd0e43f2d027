/* All that `gp` and `auto` assume before they see any data. Their caller states it. */
#pragma once

#include "estimators/gp/kernel.h"

enum { MAX_KERNELS = 4 };

typedef struct {
    double mean, deviation;
} Normal;

/* The distribution of a kernel's coefficients; of their logarithms, for features along an axis. Without a
 * deviation, an amplitude's coefficient is fixed at the mean, and a feature along an axis is left out. */
typedef struct {
    const char *share_name; /* in a model's notes */
    size_t components;
    Correlation correlation[MAX_COMPONENTS];
    Normal coefficient[MAX_COMPONENTS + 1][MAX_FEATURES]; /* [component, then the noise][feature] */
} KernelPrior;

typedef struct Prior {
    const char *subject; /* what y is, for a model's notes */
    Basis basis;
    size_t kernels; /* `gp` has the first alone, and `auto` averages them all */
    KernelPrior kernel[MAX_KERNELS];
    /* These are in the units of the basis, for a magnitude of 1. */
    double plausible_noise; /* more is assumed only of what the surface cannot explain */
    double min_noise;
    /* Tuning has seen the sites that it is judged on, so new errors are larger. This is the share by which
     * they are, after a single site; it fades with more. */
    double optimism;
    /* From this magnitude on, y is in proportion to it, so a neighbour's value can confirm a site's. */
    double comparable_magnitude;
    /* The data may be computed, on a grid whose rows and columns give each point away. Small leave-one-out
     * errors then say nothing of the gaps, and do not narrow the intervals. */
    bool may_be_computed;
    /* Or NULL. `auto` takes it instead, if it makes the data clearly more probable. */
    const struct Prior *alternative;
} Prior;
