/* A benchmark request, resolved: which methods meet which splits. Each pair of a split and a method is a
 * trial. Splits run by hold-out and then by repeat; trials by split and then by method. */
#pragma once

#include "engine/benchmark.h"
#include "schema/measurements.h"
#include "schema/recipe.h"
#include "schema/subset.h"

enum { MAX_HOLDOUTS = 10, MAX_BENCHMARK_METHODS = 64 };

typedef enum { PRESET_HOLDOUT, PRESET_PARTIALLY_SHARED, PRESET_NETWORK_SIZE } BenchmarkPreset;

/* Ends with NULL. */
extern const char *const preset_names[];

/* Some inputs, in the data to train on and in that to score on, which may be the same. */
typedef struct {
    GStrv names;
    Measurements training, test;
} InputSet;

typedef struct {
    char *label;
    Recipe recipe;
    const InputSet *inputs;
} BenchmarkMethod;

typedef struct {
    BenchmarkPreset preset;
    uint64_t seed;
    bool has_test_dataset;
    size_t holdouts, repeats;
    double holdout[MAX_HOLDOUTS]; /* with a test data set, one NaN */
    Subset subset, test_subset;
    InputSet inputs;
    InputSet paper_inputs; /* speed and power, for the forest paper's methods; or without names */
    size_t methods;
    BenchmarkMethod method[MAX_BENCHMARK_METHODS];
    Cases cases; /* the rows that can be scored */
    Arena arena;
} BenchmarkPlan;

/* Reads all of a request but the ids of its data sets, which the plan borrows. `test` may be NULL. */
BenchmarkPlan *benchmark_read(Fields *fields, const Dataset *dataset, const Dataset *test);
void benchmark_free(BenchmarkPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchmarkPlan, benchmark_free)

/* Estimates the work, and appends warnings. A method that cannot fit this data is left to fail in its own
 * row, unless none can. */
bool benchmark_check(const BenchmarkPlan *plan, Cost *cost, json_t *warnings, Fault *fault);

static inline size_t benchmark_trials(const BenchmarkPlan *plan)
{
    return plan->holdouts * plan->repeats * plan->methods;
}

bool benchmark_test_rows(const BenchmarkPlan *plan, size_t split, Arena *arena, RowSet *rows, Fault *fault);
bool benchmark_trial(const BenchmarkPlan *plan, size_t index, Arena *arena, Trial *trial, Fault *fault);
/* The same for all methods of a repeat, and in the first repeat the request's own. */
uint64_t benchmark_trial_seed(const BenchmarkPlan *plan, size_t index);

json_t *benchmark_json(const BenchmarkPlan *plan);
json_t *benchmark_method_json(const BenchmarkMethod *entry);
