/* The errors of predictions against true values. */
#pragma once

#include "base/archive.h"

/* NaN where undefined. MAPE leaves out true values of zero. */
typedef struct {
    double rmse, nmse, mae, mape_pct, r2;
} Metrics;

/* Positive where the prediction is too high, whatever the sign of the true value. */
double relative_error(double predicted, double truth);
Metrics metrics_compare(const double *truth, const double *predicted, size_t count);
void metrics_archive(Metrics *metrics, Archive *archive);

/* The one rule for a bad measurement, which scores above 1: its held-out error is large, both for the size of
 * the value and for the deviation that such an error should have. */
double outlier_score(double error, double deviation, double magnitude);
