/* From a table of points to a query, and from its predictions to a table. A load may come in any form that
 * the domain can convert; where several are given, the domain's own form counts, then torque, power and BMEP.
 */
#pragma once

#include "schema/operations/names.h"
#include "schema/operations/responses.h"

/* Borrows the table's columns, and leaves those alone that are no variables. `fixed`, unless NULL, gives what
 * the table lacks; without a table it is the one point. The arena gets the columns that have to be made.
 * A missing input or a negative speed is refused by row and column. */
bool query_of_table(const Domain *domain, const Table *table, const Values *fixed, Arena *arena, Query *query,
                    Fault *fault);
/* A new table of the inputs, with the load in each form that follows. */
Table *query_table(const Domain *domain, const Query *query);

/* Appends one of the service's own columns. One that has its name gets "given_" before it. */
Column *answer_add(Table *table, const char *name, ColumnType type);
void answer_add_copy(Table *table, const char *name, ColumnType type, const double *values);

/* The parts of a prediction: bsfc_g_kwh, bsfc_low_g_kwh and bsfc_high_g_kwh, or for another response NAME,
 * NAME_low and NAME_high. */
typedef enum { PART_VALUE, PART_LOW, PART_HIGH, PART_COUNT } IntervalPart;

/* A new string. */
char *interval_part_name(const char *response, IntervalPart part);
/* Appends the column of one part, and returns its values. */
double *response_add(Table *table, const Response *response, IntervalPart part);

/* Appends the efficiency, in per cent, that a model's fuel has at these values of BSFC. */
double *efficiency_add(Table *table, const char *name, const Model *model, const double *bsfc_g_kwh);

/* Refuses a name that is no variable and may not come along with a point. `model` may be NULL. */
bool point_check_name(const Domain *domain, const Model *model, const char *name, Fault *fault);
bool points_check_names(const Domain *domain, const Model *model, const Table *points, Fault *fault);

/* Appends the predictions at a query to a table with as many rows. A point is `inside` where every response
 * was measured. */
bool predict_into(Table *table, const Model *model, const Query *query, const Context *context, Fault *fault);
/* A new table of flat points: the inputs, the load's other forms where they follow, and the predictions. */
Table *predict_table(const Model *model, const Query *query, const Context *context, Fault *fault);
