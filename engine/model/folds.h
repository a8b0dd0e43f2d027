/* Which rows a validation tests, and which of its fits must not see them. */
#pragma once

#include "engine/model/training.h"

enum {
    NO_FOLD = UINT8_MAX,
    MAX_TESTED_ROWS = 100000, /* so many give an error figure to under 1 %, and more only cost time */
};

typedef struct {
    const char *scheme;
    Cases cases;   /* of the tested data */
    size_t count;  /* of fits; with none, the model itself is tested on all cases */
    uint8_t *fold; /* [row of the training data]: the fit that leaves it out, or NO_FOLD */
} Folds;

/* Repeats of a point always share a fold. */
bool folds_plan(Folds *folds, const Training *training, uint64_t seed, Arena *arena, Fault *fault);
/* The rows that a fold trains on and those that it tests. Fails only when `arena` does. */
bool folds_split(const Folds *folds, const Training *training, size_t fold, Arena *arena, RowSet *seen,
                 RowSet *unseen);
