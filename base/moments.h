#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double mean;    /* NaN of no values; equal values give exactly themselves */
    double squares; /* Σ (value − mean)² */
} Moments;

static inline Moments moments_of(const double *values, size_t count)
{
    double excess = 0;
    for (size_t i = 0; i < count; i++)
        excess += values[i] - values[0];
    Moments moments = {.mean = count > 0 ? values[0] + excess / count : NAN};
    for (size_t i = 0; i < count; i++)
        moments.squares += (values[i] - moments.mean) * (values[i] - moments.mean);
    return moments;
}
