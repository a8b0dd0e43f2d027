#include "engine/model/folds.h"

#include "base/key_index.h"
#include "base/random.h"
#include "engine/model/measured.h"
#include "estimators/levels.h"

#include <string.h>

enum {
    MANY_FOLDS = 10,
    FEW_FOLDS = 5,
    FEW_POINTS = 100, /* up to here, a fit that lacks a fifth of them is clearly worse than the model */
    MIN_LEVELS = 3,   /* one must lie between others */
};

static bool plan_random(Folds *folds, uint64_t seed, Fault *fault)
{
    const Cases *cases = &folds->cases;
    size_t parts = cases->groups <= FEW_POINTS ? MANY_FOLDS : FEW_FOLDS;
    parts = cases->groups > 0 && cases->groups < parts ? cases->groups : parts;
    folds->count = cases->count > MAX_TESTED_ROWS ? 1 : parts;
    folds->scheme = folds->count < parts ? "holdout" : "k_fold";

    SCRATCH(scratch);
    size_t *place = ARENA_UNSET(&scratch, size_t, cases->groups);
    if (!place)
        return fault_no_memory(fault);
    for (size_t group = 0; group < cases->groups; group++)
        place[group] = group;
    Random random = random_stream(seed, UINT64_MAX);
    random_shuffle(&random, place, cases->groups);
    for (size_t i = 0; i < cases->count; i++)
        folds->fold[cases->row[i]] = (uint8_t)(place[cases->group[i]] % parts);
    return true;
}

static bool plan_levels(Folds *folds, const Training *training, Fault *fault)
{
    SCRATCH(scratch);
    const double *column = training->data.x[training->by_input];
    const double *values = rows_gather(column, &(RowSet){folds->cases.count, folds->cases.row}, &scratch);
    Levels levels;
    if (!values)
        return fault_no_memory(fault);
    if (!levels_find(values, folds->cases.count, &levels, fault))
        return false;
    if (levels.count < MIN_LEVELS)
        return fault_in_member(fault, "/validate/by",
                               "Leaving out an inner level takes at least %d levels, and %s has %zu. Name "
                               "another input, or use \"validate\": true.",
                               MIN_LEVELS, training->data.input[training->by_input].name, levels.count);
    folds->scheme = "leave_level_out";
    folds->count = levels.count - 2;
    /* Rows without load leave with their level too. */
    for (size_t row = 0; row < training->data.rows; row++) {
        if (!(column[row] > levels.top[0] && column[row] <= levels.top[levels.count - 2]))
            continue;
        folds->fold[row] = (uint8_t)(levels_index(&levels, column[row]) - 1);
    }
    return true;
}

static uint64_t fingerprint(const Measurements *data, size_t row)
{
    uint64_t key = 0;
    for (size_t input = 0; input < data->inputs; input++)
        key = key_extend_by_number(key, data->x[input][row]);
    return key_extend_by_number(key, data->target[row]);
}

/* A data set that extends the training data holds those rows too, and they are no test. */
static bool plan_other(Folds *folds, const Training *training, Fault *fault)
{
    SCRATCH(scratch);
    Cases *cases = &folds->cases;
    size_t rows = rows_count(training->rows, training->data.rows), kept = 0;
    KeyIndex index = key_index_new(rows + cases->count, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t i = 0; i < rows; i++)
        key_index_add(&index, fingerprint(&training->data, rows_at(training->rows, i)));
    size_t seen = index.count;
    for (size_t i = 0; i < cases->count; i++)
        if (key_index_add(&index, fingerprint(&training->other, cases->row[i])) >= seen)
            cases->row[kept++] = cases->row[i];
    *cases = (Cases){.count = kept, .row = cases->row};
    folds->scheme = "dataset";
    return kept > 0 || fault_in_member(fault, "/validate/dataset",
                                       "Every row of that data set is also a training row, so it is no test. "
                                       "Name one with other measurements, or use \"validate\": true.");
}

bool folds_plan(Folds *folds, const Training *training, uint64_t seed, Arena *arena, Fault *fault)
{
    *folds = (Folds){0};
    if (training->plan == VALIDATE_NOT)
        return true;
    if (training->plan == VALIDATE_ON_OTHER)
        return cases_find(&training->other, NULL, arena, &folds->cases, fault) &&
               plan_other(folds, training, fault);
    if (training->plan == VALIDATE_USUAL && training->recipe.method->holds_out) {
        folds->scheme = "leave_one_out";
        return true;
    }
    folds->fold = ARENA_UNSET(arena, uint8_t, training->data.rows);
    if (!folds->fold)
        return fault_no_memory(fault);
    memset(folds->fold, NO_FOLD, training->data.rows);
    if (!cases_find(&training->data, training->rows, arena, &folds->cases, fault))
        return false;
    return training->plan == VALIDATE_BY_LEVEL ? plan_levels(folds, training, fault)
                                               : plan_random(folds, seed, fault);
}

bool folds_split(const Folds *folds, const Training *training, size_t fold, Arena *arena, RowSet *seen,
                 RowSet *unseen)
{
    size_t rows = rows_count(training->rows, training->data.rows);
    size_t *train = ARENA_UNSET(arena, size_t, rows), *test = ARENA_UNSET(arena, size_t, folds->cases.count);
    if (arena->failed)
        return false;
    *seen = (RowSet){0, train};
    *unseen = (RowSet){0, test};
    for (size_t i = 0; i < rows; i++) {
        size_t row = rows_at(training->rows, i);
        if (folds->fold[row] != fold)
            train[seen->count++] = row;
    }
    for (size_t i = 0; i < folds->cases.count; i++)
        if (folds->fold[folds->cases.row[i]] == fold)
            test[unseen->count++] = folds->cases.row[i];
    return true;
}
