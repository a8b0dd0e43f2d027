/* Which samples each head of the partially shared network learns from. Head i serves the interval between
 * levels i and i + 1. */
#pragma once

#include "estimators/levels.h"

typedef enum { SAMPLING_GAUSSIAN, SAMPLING_BOUNDS } Sampling;

/* About as many as a head gets, where the levels have enough. */
enum { HEAD_SAMPLES = 500 };

/* How many samples the head draws from each level. `sigma` is in steps between levels. */
void sampling_counts(const Levels *levels, size_t head, Sampling sampling, double sigma,
                     size_t counts[MAX_LEVELS]);
