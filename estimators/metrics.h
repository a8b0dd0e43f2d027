/* The errors of predictions against true values. */
#pragma once

#include <stddef.h>

/* NaN where undefined. MAPE leaves out true values of zero. */
typedef struct {
    double rmse, nmse, mae, mape_pct, r2;
} Metrics;

Metrics metrics_compare(const double *truth, const double *predicted, size_t count);
