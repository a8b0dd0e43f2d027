/* A benchmark request, resolved: which methods meet which splits. Each pair of a split and a method is a
 * trial. Splits run by hold-out and then by repeat; trials by split and then by method. */
#pragma once

#include "engine/benchmark/benchmark.h"
#include "schema/benchmark/presets.h"
#include "schema/recipe.h"

enum { MAX_HOLDOUTS = 10, MAX_REPEATS = 100 };

/* Some inputs, in the data to train on and in that to score on, which may be the same. */
typedef struct {
    GStrv names;
    Measurements training, test;
} InputSet;

typedef struct {
    char *label;
    Recipe recipe;
    const InputSet *inputs;
} Contestant;

typedef struct {
    Preset preset;
    uint64_t seed;
    bool has_test_dataset;
    size_t holdouts, repeats;
    double holdout[MAX_HOLDOUTS]; /* with a test data set, one NaN */
    InputSet inputs;
    InputSet paper_inputs; /* speed and power, for the forest paper's methods; or without names */
    size_t methods;
    Contestant method[MAX_CONTESTANTS];
    Cases cases; /* the rows that can be scored */
    Arena arena;
} Plan;

/* Reads all of a request but the ids of its data sets, which the plan borrows. `test` may be NULL. */
Plan *plan_read(Fields *fields, const Dataset *dataset, const Dataset *test);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Estimates the work, and appends warnings. A method that cannot fit this data is left to fail in its own
 * row, unless none can. */
bool plan_check(const Plan *plan, Cost *cost, json_t *warnings, Fault *fault);

static inline size_t plan_trials(const Plan *plan)
{
    return plan->holdouts * plan->repeats * plan->methods;
}

bool plan_test_rows(const Plan *plan, size_t split, Arena *arena, RowSet *rows, Fault *fault);
bool plan_trial(const Plan *plan, size_t index, Arena *arena, Trial *trial, Fault *fault);
/* The same for all methods of a repeat, and in the first repeat the request's own. */
uint64_t plan_trial_seed(const Plan *plan, size_t index);

json_t *plan_json(const Plan *plan);
json_t *contestant_json(const Contestant *contestant);
