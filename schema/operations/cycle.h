/* Totals over a cycle: a time trace, weighted modes or a standard's modes. */
#pragma once

#include "engine/answers/cycle.h"
#include "schema/operations/predict.h"
#include "schema/report.h"

typedef struct {
    const Model *model;
    const Model *baseline; /* or NULL */
    Query at, baseline_at;
    double *hours; /* [row] */
    Table *modes;  /* a standard's, or NULL */
} CycleRequest;

/* Reads a request that has its model and is otherwise zeroed. `table` is NULL if there is none; its columns
 * are borrowed. An input that is named among the options holds for the whole cycle. Finishes the options. */
bool cycle_request_read(CycleRequest *request, Fields *options, const Table *table, ModelFinder finder,
                        Arena *arena);
void cycle_request_clear(CycleRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CycleRequest, cycle_request_clear)
/* A rough estimate for one core. */
double cycle_seconds(const CycleRequest *request);

/* Tables of one row. */
typedef struct {
    Table *summary; /* time, work and fuel */
    Table *totals;  /* of the other responses that can be summed */
} CycleAnswer;

bool cycle_answer(const CycleRequest *request, CycleAnswer *answer, const Context *context, Report *report);
void cycle_answer_clear(CycleAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CycleAnswer, cycle_answer_clear)
