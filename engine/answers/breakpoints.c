#include "engine/answers/breakpoints.h"

#include "base/numeric.h"

/* Of a range's width. The measured region reaches further than the second beyond its points, so 1001 may
 * become 1000 even inward. */
static const double COARSEST_END = 0.005, INWARD_SLACK = 0.001;
static const double EXACT = 1e-9; /* what is left of a whole number after arithmetic */

/* The largest of 1, 2 or 5 times a power of ten that is within the limit. */
static double round_unit(double limit)
{
    double power = pow(10, floor(log10(limit) + EXACT)), digit = limit / power + EXACT;
    return power * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

/* Dividing by a whole number gives the double that is nearest to the decimal: 3 / 10, and not 3 × 0.1. */
static double times(double count, double unit)
{
    return 0.0 + (unit < 1 ? count / round(1 / unit) : count * unit); /* never −0 */
}

void range_round(double *min, double *max, bool outward)
{
    double width = *max - *min, unit = round_unit(COARSEST_END * width);
    if (!(width > 0))
        return;
    double low = *min / unit, high = *max / unit, slack = INWARD_SLACK * width / unit;
    /* The slack takes no value to zero, where there is no BSFC. */
    *min = times(outward ? floor(low + EXACT) : ceil(low - fmin(slack, fabs(low) / 2)), unit);
    *max = times(outward ? ceil(high - EXACT) : floor(high + fmin(slack, fabs(high) / 2)), unit);
}

void axis_space_roundly(double *values, size_t count, double min, double max)
{
    double step = (max - min) / (double)(count - 1), third_digit = pow(10, floor(log10(step)) - 2);
    bool is_round =
        fabs(remainder(step / third_digit, 1)) < EXACT && fabs(remainder(min / third_digit, 1)) < EXACT;
    double unit = is_round ? third_digit : round_unit(step / 4);
    values[0] = min;
    for (size_t index = 1; index + 1 < count; index++)
        values[index] = times(round((min + step * (double)index) / unit), unit);
    values[count - 1] = max;
}

size_t breakpoints_tidy(double *values, size_t count)
{
    sort_numbers(values, count);
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        double rounded = round(values[index] * 100) / 100;
        if (kept == 0 || rounded > values[kept - 1])
            values[kept++] = rounded;
    }
    return kept;
}
