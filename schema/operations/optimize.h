/* An optimisation: its request, and its optima as points and calibration tables. */
#pragma once

#include "engine/answers/optimize.h"
#include "schema/operations/grid.h"
#include "schema/table.h"

enum { MAX_ENTRIES = 4096 };

typedef struct {
    Optimization problem;
    Values *fixed; /* [entry] */
} OptimizeRequest;

/* Finds the model that a constraint names, and keeps it for as long as the request. NULL after a fault. */
typedef const Model *ModelFinder(void *argument, const char *id);

/* Finishes the fields. The arena owns the arrays. */
bool optimize_request_read(OptimizeRequest *request, Fields *body, const Model *model, ModelFinder *find,
                           void *argument, Arena *arena);

typedef struct {
    /* For each entry: its inputs, its predictions and its constraints', `feasible`, `at_bound`, and the
     * `reason` if it is not feasible. */
    Table *points;
    /* Of a grid, else NULL: first the `settings` that were chosen, then the responses, and last `feasible`.
     */
    Table *tables;
    size_t settings;
} OptimizeAnswer;

bool optimize_answer(const OptimizeRequest *request, OptimizeAnswer *answer, const Context *context,
                     Fault *fault);
void optimize_answer_clear(OptimizeAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptimizeAnswer, optimize_answer_clear)
