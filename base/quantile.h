/* Quantiles of finite numbers, and of the normal distribution. */
#pragma once

#include <stddef.h>

/* The deviations that hold 95 % of a normal distribution. */
#define NORMAL_95 1.959963984540054

void sort_numbers(double *values, size_t count);
/* The value that `share` (0 to 1) of them lie below, interpolated. Takes at least one, and sorts them. */
double quantile(double *values, size_t count, double share);
