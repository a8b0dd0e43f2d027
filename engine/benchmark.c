#include "engine/benchmark.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "base/random.h"
#include "engine/model/training.h"

#include <assert.h>
#include <math.h>

/* The forest paper's. */
const double error_band_floors_pct[ERROR_BANDS] = {0, 1, 2, 3, 5, 8, 10};

bool split_draw(const Cases *cases, double share, uint64_t seed, size_t repeat, Arena *arena, RowSet *test,
                Fault *fault)
{
    if (cases->groups < 2)
        return fault_set(
            fault, FAULT_UNUSABLE,
            "Only %zu distinct points have the target and every input, which is too few to split. "
            "Measure more.",
            cases->groups);
    SCRATCH(scratch);
    size_t *order = ARENA_UNSET(&scratch, size_t, cases->groups);
    size_t *size = ARENA_NEW(&scratch, size_t, cases->groups);
    bool *held_out = ARENA_NEW(&scratch, bool, cases->groups);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t group = 0; group < cases->groups; group++)
        order[group] = group;
    for (size_t i = 0; i < cases->count; i++)
        size[cases->group[i]]++;
    Random of_share = random_stream(seed, llround(share * 1e6));
    Random random = random_stream(of_share.state, repeat);
    random_shuffle(&random, order, cases->groups);

    /* Takes points for as long as that brings the count nearer to the share. */
    size_t count = 0, taken = 0;
    do {
        held_out[order[taken]] = true;
        count += size[order[taken++]];
    } while (taken + 1 < cases->groups && count + size[order[taken]] / 2.0 <= share * cases->count);

    size_t *rows = ARENA_UNSET(arena, size_t, count);
    if (!rows)
        return fault_no_memory(fault);
    *test = (RowSet){.index = rows};
    for (size_t i = 0; i < cases->count; i++)
        if (held_out[cases->group[i]])
            rows[test->count++] = cases->row[i];
    return true;
}

RowSet split_rest(const RowSet *test, size_t total, Arena *arena)
{
    size_t *rows = ARENA_UNSET(arena, size_t, total - test->count);
    RowSet rest = {.index = rows};
    for (size_t row = 0, passed = 0; rows && row < total; row++) {
        if (passed < test->count && test->index[passed] == row)
            passed++;
        else
            rows[rest.count++] = row;
    }
    return rest;
}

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
    RowSet rows = rows_spread(&(RowSet){cases.count, cases.row}, 0, MAX_TRAINING_CHECKS, cases.row);
    const double *truth = rows_gather(trial->training_data->target, &rows, &scratch);
    double *predicted = ARENA_UNSET(&scratch, double, rows.count);
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!predict(model, trial->training_data, &rows, predicted, context, fault))
        return false;
    *r2 = metrics_compare(truth, predicted, rows.count).r2;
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
    Training training = {
        .data = *trial->training_data, .rows = &trial->training_rows, .recipe = *trial->recipe};
    Assessment assessment = {0};
    Model *model = training_run(&training, context, &assessment, fault);
    if (notes) {
        *notes = assessment.notes;
        assessment.notes = (Notes){0};
    }
    assessment_clear(&assessment);
    result->fit_seconds = clock_seconds() - start;
    Context after = context_part(context, 0, 0);
    bool done = model &&
                predict(model, trial->test_data, &trial->test_rows, result->predicted, &after, fault) &&
                score_training(model, trial, &after, &result->training_r2, fault);
    model_free(model);
    return done;
}

static void summarise_errors(TrialSummary *summary, const double *relative, size_t count)
{
    Moments moments = moments_of(relative, count);
    summary->error_mean_pct = 100 * moments.mean;
    summary->error_variance_permille = 1000 * moments.squares / (double)count;
    size_t in_band[ERROR_BANDS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t band = ERROR_BANDS - 1;
        while (100 * fabs(relative[i]) < error_band_floors_pct[band])
            band--;
        in_band[band]++;
    }
    for (size_t band = 0; band < ERROR_BANDS; band++)
        summary->bands_pct[band] = 100.0 * (double)in_band[band] / (double)count;
}

TrialSummary trials_summarise(const TrialResult *trials, size_t stride, const RowSet *test, size_t repeats,
                              const double *truth, Arena *scratch)
{
    assert(repeats <= MAX_REPEATS);
    size_t points = 0, kept = 0;
    for (size_t repeat = 0; repeat < repeats; repeat++)
        points += test[repeat].count;
    double *relative = ARENA_UNSET(scratch, double, points), scores[SCORES][MAX_REPEATS];
    TrialSummary summary = {0};
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const TrialResult *trial = &trials[repeat * stride];
        const double *measured = rows_gather(truth, &test[repeat], scratch);
        summary.error = summary.error ? summary.error : trial->error;
        summary.fitted = summary.fitted ? summary.fitted : trial->fitted;
        if (trial->error || scratch->failed)
            continue;
        assert(trial->count == test[repeat].count);
        for (size_t i = 0; i < trial->count; i++)
            relative[kept++] = relative_error(trial->predicted[i], measured[i]);
        Metrics metrics = metrics_compare(measured, trial->predicted, trial->count);
        const double values[SCORES] = {metrics.rmse, metrics.nmse,       metrics.mae,       metrics.mape_pct,
                                       metrics.r2,   trial->training_r2, trial->fit_seconds};
        for (Score score = 0; score < SCORES; score++)
            scores[score][summary.repeats] = values[score];
        summary.repeats++;
    }
    for (Score score = 0; score < SCORES; score++) {
        Moments moments = moments_of(scores[score], summary.repeats);
        summary.mean[score] = moments.mean;
        summary.sd[score] = summary.repeats > 1 ? sqrt(moments.squares / (double)(summary.repeats - 1)) : NAN;
    }
    summarise_errors(&summary, relative, kept);
    return summary;
}
