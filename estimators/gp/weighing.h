/* How much say each tuned kernel has in an ensemble. */
#pragma once

#include "estimators/gp/tuning.h"

typedef struct {
    double of[MAX_KERNELS]; /* they sum to 1, and are 0 for kernels that are left out */
} Shares;

/* By their leave-one-out errors within the patches, which all the tuners have in common. */
Shares weigh_kernels(Tuner *const *tuner, size_t kernels);
