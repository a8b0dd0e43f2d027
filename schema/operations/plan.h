/* Plans and suggestions: one request, with or without a model, and its answer as points or as a bench's
 * sheet. */
#pragma once

#include "engine/plan/plan.h"
#include "schema/fields.h"
#include "schema/table.h"

/* The lists of points in a request; each may be NULL. The request borrows their columns. */
typedef struct {
    const Table *candidates, *focus;
} PlanTables;

/* These finish the fields. The arena owns what the request points to. */

/* For further points of a model. */
bool suggest_request_read(PlanRequest *request, Fields *body, const PlanTables *tables, const Model *model,
                          Arena *arena);
/* For the first points. The inputs are the prior's, or else those that the request names. `prior` may be
 * NULL. */
bool plan_request_read(PlanRequest *request, Fields *body, const PlanTables *tables, const Engine *engine,
                       const Model *prior, Arena *arena);

/* A new table of flat points, best first, with a model's predictions if there is one. */
Table *plan_points(const PlanRequest *request, const Plan *plan, const Context *context, Fault *fault);
/* A new table of the set points, and a blank column for each result. Once filled in, it uploads as it is. A
 * first plan is in running order. Suggestions are best first, with predictions under names of their own. */
Table *plan_sheet(const PlanRequest *request, const Plan *plan, const Context *context, Fault *fault);
