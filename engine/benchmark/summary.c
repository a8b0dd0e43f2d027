#include "engine/benchmark/benchmark.h"

#include "base/numeric.h"

#include <math.h>

const double error_band_floors_pct[ERROR_BANDS] = {0, 1, 2, 3, 5, 8, 10};

Spread spread_of(const double *values, size_t count)
{
    Moments moments = moments_of(values, count);
    return (Spread){moments.mean, count > 1 ? sqrt(moments.squares / (count - 1)) : NAN};
}

RelativeError relative_error_of(const double *truth, const double *predicted, size_t count)
{
    double points = count > 0 ? count : NAN, sum = 0, squares = 0;
    size_t in_band[ERROR_BANDS] = {0};
    for (size_t i = 0; i < count; i++)
        sum += predicted[i] / truth[i] - 1;
    double mean = sum / points;
    for (size_t i = 0; i < count; i++) {
        double error = predicted[i] / truth[i] - 1;
        squares += (error - mean) * (error - mean);
        size_t band = ERROR_BANDS - 1;
        while (100 * fabs(error) < error_band_floors_pct[band])
            band--;
        in_band[band]++;
    }
    RelativeError summary = {.mean_pct = 100 * mean, .variance_permille = 1000 * squares / points};
    for (size_t band = 0; band < ERROR_BANDS; band++)
        summary.bands_pct[band] = 100 * in_band[band] / points;
    return summary;
}
