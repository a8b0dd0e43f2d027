/* Comparing methods fairly: splits that all of them share, one fit on one split, and summaries of errors. */
#pragma once

#include "engine/model/model.h"

/* About `share` of the cases, at random and in rising order. Repeats of a point stay together, and each side
 * gets at least one point. The split depends on the seed, the share and the repeat alone. */
bool split_draw(const Cases *cases, double share, uint64_t seed, size_t repeat, Arena *arena, RowSet *test,
                Fault *fault);
/* The rows below `total` that a rising set lacks. The caller checks the arena. */
RowSet split_rest(const RowSet *test, size_t total, Arena *arena);

/* One method on one split. */
typedef struct {
    const Recipe *recipe;
    const Measurements *training_data, *test_data;
    RowSet training_rows, test_rows;
} Trial;

typedef struct {
    double fit_seconds, training_r2;
    size_t count;
    double *predicted; /* at the test rows */
} TrialResult;

/* The fit sees the training rows alone, so all scaling and tuning is learned from them. */
bool trial_run(const Trial *trial, const Context *context, Arena *arena, TrialResult *result, Notes *notes,
               Fault *fault);

/* The mean and the sample standard deviation; NaN where there are too few values. */
typedef struct {
    double mean, sd;
} Spread;

Spread spread_of(const double *values, size_t count);

enum { ERROR_BANDS = 7 };

/* Where each band of errors begins. */
extern const double error_band_floors_pct[ERROR_BANDS];

/* Of the signed errors predicted / true − 1. */
typedef struct {
    double mean_pct, variance_permille;
    double bands_pct[ERROR_BANDS]; /* the share of the points whose error's size lies in each */
} RelativeError;

RelativeError relative_error_of(const double *truth, const double *predicted, size_t count);
