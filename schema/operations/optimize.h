/* An optimisation: its request, and its optima as points, totals and calibration tables. */
#pragma once

#include "engine/answers/optimize.h"
#include "schema/operations/grid.h"
#include "schema/operations/responses.h"

enum { MAX_ENTRIES = 4096, MAX_MODES = 1024, MAX_FRONT = 50 };

typedef struct {
    Optimization problem;
    Values *fixed;   /* [entry] */
    bool has_totals; /* false where the front is of one point, which needs none */
} OptimizeRequest;

/* Finishes the fields. The arena owns the arrays. */
bool optimize_request_read(OptimizeRequest *request, Fields *body, const Model *model, ModelFinder finder,
                           Arena *arena);

/* There is one calibration, or those of a front, whose last has the least of the objective. A table that the
 * request does not call for is NULL. */
typedef struct {
    size_t calibrations;
    /* [calibration][entry]: the inputs, the predictions and the constraints', `feasible`, `at_bound`, and the
     * `reason` if it is not feasible. */
    Table *points;
    Table *totals;   /* [calibration]: each response's mean over the modes */
    Table *verdicts; /* [calibration]: `feasible` and `reason` */
    Table *limits;   /* [calibration][limit on a total] */
    /* Of the last calibration's grid: the `settings` that were chosen, the responses, and last `feasible`. */
    Table *tables;
    size_t settings;
    Table *modes; /* as looked up in those tables */
} OptimizeAnswer;

bool optimize_answer(const OptimizeRequest *request, OptimizeAnswer *answer, const Context *context,
                     Report *report);
void optimize_answer_clear(OptimizeAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptimizeAnswer, optimize_answer_clear)
