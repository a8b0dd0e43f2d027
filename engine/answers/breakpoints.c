#include "engine/answers/breakpoints.h"

#include "base/numeric.h"

/* Of a range's width: less than the scatter of a bench's set points. */
static const double COARSEST_END = 0.005;
static const double EXACT = 1e-9; /* what is left of a whole number after arithmetic */

void range_round(double *min, double *max, bool outward)
{
    double width = *max - *min, unit = round_step(COARSEST_END * width);
    if (!(width > 0))
        return;
    *min = step_multiple(outward ? floor(*min / unit + EXACT) : ceil(*min / unit - EXACT), unit);
    *max = step_multiple(outward ? ceil(*max / unit - EXACT) : floor(*max / unit + EXACT), unit);
}

void axis_space_roundly(double *values, size_t count, double min, double max)
{
    double step = (max - min) / (double)(count - 1), third_digit = pow(10, floor(log10(step)) - 2);
    bool is_round =
        fabs(remainder(step / third_digit, 1)) < EXACT && fabs(remainder(min / third_digit, 1)) < EXACT;
    double unit = is_round ? third_digit : round_step(step / 4);
    values[0] = min;
    for (size_t index = 1; index + 1 < count; index++)
        values[index] = step_multiple(round((min + step * (double)index) / unit), unit);
    values[count - 1] = max;
}

void axis_grade_roundly(double *values, size_t count, double max, double first_step)
{
    double before = values[0] = 0;
    for (size_t index = 1; index + 1 < count; index++) {
        double share = (double)index / (double)(count - 1);
        double exact = max * share * (first_step + (1 - first_step) * share),
               unit = round_step((exact - before) / 4);
        values[index] = step_multiple(round(exact / unit), unit);
        before = exact;
    }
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
