/* Small sums and orderings of finite numbers. */
#pragma once

#include <math.h>
#include <stddef.h>

/* The deviations that hold 95 % of a normal distribution. */
#define NORMAL_95 1.959963984540054

void sort_numbers(double *values, size_t count);
/* The value that `share` (0 to 1) of them lie below, interpolated. Takes at least one, and sorts them. */
double quantile(double *values, size_t count, double share);

/* NaN becomes `min`. */
static inline double clamp(double value, double min, double max)
{
    return value >= min ? (value <= max ? value : max) : min;
}

typedef struct {
    double min, max;
} Range;

/* Passes over NaNs. Of no values, it runs from ∞ to −∞. */
static inline Range range_of(const double *values, size_t count)
{
    Range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        range.min = values[i] < range.min ? values[i] : range.min;
        range.max = values[i] > range.max ? values[i] : range.max;
    }
    return range;
}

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

/* The largest of 1, 2 and 5 times a power of ten that is at most a positive number. */
double round_step(double at_most);
/* A whole number of such steps, as the double that prints shortest. */
double step_multiple(double steps, double step);
