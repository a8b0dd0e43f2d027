#include "engine/benchmark/benchmark.h"

#include "base/clock.h"
#include "engine/model/validation.h"

#include <math.h>

/* The training R² is taken on at most this many rows, evenly spread. */
enum { MAX_TRAINING_CHECKS = 20000 };

/* Methods are scored as published, without what a model adds at its edges. */
static bool predict(const Model *model, const Measurements *data, const RowSet *rows, double *predicted,
                    const Context *context, Fault *fault)
{
    return model_predict_rows(model, data, rows, &(Predictions){.bare = true, .value = predicted}, context,
                              fault);
}

static bool score_training(const Model *model, const Trial *trial, const Context *context, double *r2,
                           Fault *fault)
{
    SCRATCH(scratch);
    Cases cases;
    if (!cases_find(trial->training_data, &trial->training_rows, &scratch, &cases, fault))
        return false;
    size_t count = fmin(cases.count, MAX_TRAINING_CHECKS);
    size_t *rows = ARENA_UNSET(&scratch, size_t, count);
    double *truth = ARENA_UNSET(&scratch, double, count), *predicted = ARENA_UNSET(&scratch, double, count);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t i = 0; i < count; i++) {
        rows[i] = cases.row[i * cases.count / count];
        truth[i] = trial->training_data->target[rows[i]];
    }
    if (!predict(model, trial->training_data, &(RowSet){count, rows}, predicted, context, fault))
        return false;
    *r2 = metrics_compare(truth, predicted, count).r2;
    return true;
}

bool trial_run(const Trial *trial, const Context *context, Arena *arena, TrialResult *result, Notes *notes,
               Fault *fault)
{
    result->count = trial->test_rows.count;
    result->predicted = ARENA_UNSET(arena, double, result->count);
    if (!result->predicted)
        return fault_no_memory(fault);
    double start = clock_seconds();
    Model *model =
        model_fit(trial->training_data, &trial->training_rows, trial->recipe, context, notes, fault);
    result->fit_seconds = clock_seconds() - start;
    Context after = context_part(context, 0, 0);
    bool done = model &&
                predict(model, trial->test_data, &trial->test_rows, result->predicted, &after, fault) &&
                score_training(model, trial, &after, &result->training_r2, fault);
    model_free(model);
    return done;
}
