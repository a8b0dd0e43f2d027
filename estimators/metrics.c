#include "estimators/metrics.h"
#include "base/numeric.h"

#include <math.h>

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
            relative += fabs(error / truth[i]);
            nonzero++;
        }
    }
    return (Metrics){.rmse = sqrt(squared / n),
                     .nmse = energy > 0 ? squared / energy : NAN,
                     .mae = absolute / n,
                     .mape_pct = 100 * relative / nonzero,
                     .r2 = spread > 0 ? 1 - squared / spread : NAN};
}
