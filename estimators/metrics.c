#include "estimators/metrics.h"

#include "base/numeric.h"

#include <math.h>

double relative_error(double predicted, double truth)
{
    return (predicted - truth) / fabs(truth);
}

Metrics metrics_compare(const double *truth, const double *predicted, size_t count)
{
    double n = (double)count, spread = moments_of(truth, count).squares;
    double squared = 0, absolute = 0, relative = 0, nonzero = 0, energy = 0;
    for (size_t i = 0; i < count; i++) {
        double error = predicted[i] - truth[i];
        squared += error * error;
        absolute += fabs(error);
        energy += truth[i] * truth[i];
        if (truth[i] != 0) {
            relative += fabs(relative_error(predicted[i], truth[i]));
            nonzero++;
        }
    }
    return (Metrics){.rmse = sqrt(squared / n),
                     .nmse = energy > 0 ? squared / energy : NAN,
                     .mae = absolute / n,
                     .mape_pct = 100 * relative / nonzero,
                     .r2 = spread > 0 ? 1 - squared / spread : NAN};
}

void metrics_archive(Metrics *metrics, Archive *archive)
{
    ARCHIVE_VALUE(archive, metrics->rmse);
    ARCHIVE_VALUE(archive, metrics->nmse);
    ARCHIVE_VALUE(archive, metrics->mae);
    ARCHIVE_VALUE(archive, metrics->mape_pct);
    ARCHIVE_VALUE(archive, metrics->r2);
}

double outlier_score(double error, double deviation, double magnitude)
{
    /* A tenth off and unlikely (1 in 700), or beyond any bench's accuracy and all but impossible. */
    static const struct {
        double share, deviations;
    } large = {0.1, 3.2}, impossible = {0.04, 10};
    return fabs(error) / fmin(hypot(large.deviations * deviation, large.share * magnitude),
                              hypot(impossible.deviations * deviation, impossible.share * magnitude));
}
