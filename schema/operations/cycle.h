/* Totals over a cycle. */
#pragma once

#include "schema/operations/predict.h"

typedef struct {
    const Model *model;
    Query trace;
    const double *time_s; /* [row of the trace] */
} CycleRequest;

/* An input that is named among the options holds for the whole trace. Borrows the table's columns, and
 * finishes the options. */
bool cycle_request_read(CycleRequest *request, Fields *options, const Model *model, const Table *trace,
                        Arena *arena);
/* A new table of one row. */
Table *cycle_answer(const CycleRequest *request, const Context *context, Fault *fault);
