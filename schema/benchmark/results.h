/* A finished benchmark: its stored form, and the documents and tables that are written from it. */
#pragma once

#include "schema/benchmark/plan.h"

/* Splits and trials are numbered as in the plan. */
typedef struct {
    size_t holdouts, repeats, methods;
    double holdout[MAX_HOLDOUTS];
    const char *label[MAX_BENCHMARK_METHODS], *method[MAX_BENCHMARK_METHODS];
    const char *target;
    const char *inputs;    /* each method's in turn, with a comma after each */
    TrialSummary *summary; /* [holdout][method] */
    RowSet *test;          /* [split] */
    TrialResult *trial;    /* [split][method]; only the predictions are stored */
    Arena arena;
} BenchmarkResults;

static inline size_t results_splits(const BenchmarkResults *results)
{
    return results->holdouts * results->repeats;
}

/* Sums up the trials, which the caller has put into the results' arena. They borrow from the plan. */
bool results_summarise(BenchmarkResults *results, const BenchmarkPlan *plan, Fault *fault);
static inline void results_clear(BenchmarkResults *results)
{
    arena_clear(&results->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BenchmarkResults, results_clear)

/* What a trial that succeeded leaves for the task that sums up. */
GBytes *trial_save(const TrialResult *trial, const Notes *notes, Fault *fault);
bool trial_load(TrialResult *trial, GBytes *bytes, Arena *arena, Fault *fault);
GBytes *results_save(const BenchmarkResults *results, Fault *fault);
/* Release 1.0.0 kept all but the predictions in the document, from which the results then borrow. */
bool results_load(BenchmarkResults *results, GBytes *bytes, const json_t *document, Fault *fault);

extern const char *const score_names[SCORES];

/* The document's member `results`. */
json_t *results_json(const BenchmarkResults *results, const BenchmarkPlan *plan);
/* A row for each summary. Both tables borrow their texts from the results. */
Table *results_table(const BenchmarkResults *results);

/* NULL, NaN and 0 let all through. */
typedef struct {
    const char *label;
    double holdout;
    size_t repeat;
    size_t sample; /* about so many at most, and the same points for each method */
} PredictionFilter;

/* Refuses what the benchmark does not have. */
PredictionFilter prediction_filter_read(Fields *query, const BenchmarkResults *results);
/* A row for each prediction. `scored` is the data set that the test rows are in. */
Table *predictions_table(const BenchmarkResults *results, const Table *scored, const PredictionFilter *filter,
                         Fault *fault);
