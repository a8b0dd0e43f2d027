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
    const char *error;  /* if it failed; then nothing else is set */
    const char *fitted; /* what training chose, as the caller recorded it */
    double fit_seconds, training_r2;
    size_t count;
    double *predicted; /* at the test rows */
} TrialResult;

/* The fit sees the training rows alone, so all scaling and tuning is learned from them. */
bool trial_run(const Trial *trial, const Context *context, Arena *arena, TrialResult *result, Notes *notes,
               Fault *fault);

/* What is measured in each repeat. */
typedef enum {
    SCORE_RMSE,
    SCORE_NMSE,
    SCORE_MAE,
    SCORE_MAPE,
    SCORE_R2,
    SCORE_TRAINING_R2,
    SCORE_SECONDS,
    SCORES
} Score;

enum { ERROR_BANDS = 7, MAX_REPEATS = 100 };

/* Where each band of errors begins. */
extern const double error_band_floors_pct[ERROR_BANDS];

/* One method at one hold-out, over the repeats that succeeded. NaN where there are too few. */
typedef struct {
    size_t repeats;
    double mean[SCORES], sd[SCORES];
    double error_mean_pct, error_variance_permille; /* of predicted / true − 1, at all repeats' points */
    double bands_pct[ERROR_BANDS];                  /* the share of those whose size lies in each band */
    const char *error, *fitted;                     /* the first repeat's that has one */
} TrialSummary;

/* Repeat r is trials[r × stride], which predicted `truth` at the rows test[r]. The caller checks the arena.
 */
TrialSummary trials_summarise(const TrialResult *trials, size_t stride, const RowSet *test, size_t repeats,
                              const double *truth, Arena *scratch);
