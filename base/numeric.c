#include "base/numeric.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void sort_numbers(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
}

double quantile(double *values, size_t count, double share)
{
    sort_numbers(values, count);
    double place = share * (double)(count - 1);
    size_t below = (size_t)place, above = below + 1 < count ? below + 1 : below;
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

double round_step(double at_most)
{
    const double rounding = 1e-9; /* by which arithmetic may have missed a round number */
    double power = pow(10, floor(log10(at_most) + rounding)), leading = at_most / power + rounding;
    return power * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
}

/* 3 × 0.1 is not 0.3, but 3 / 10 is. */
double step_multiple(double steps, double step)
{
    return 0.0 + (step < 1 ? steps / round(1 / step) : steps * step); /* never −0 */
}
