/* Predictions, as columns beside the points. */
#pragma once

#include "schema/operations/points.h"

/* The parts of a prediction: bsfc_g_kwh, bsfc_low_g_kwh and bsfc_high_g_kwh, or for another response NAME,
 * NAME_low and NAME_high. */
typedef enum { PART_VALUE, PART_LOW, PART_HIGH, PART_COUNT } Part;

/* Appends the column of one part, and returns its values. */
double *response_add(Table *table, const Response *response, Part part);

/* Refuses a name that is no variable and may not come along with a point. `model` may be NULL. */
bool point_check_name(const Domain *domain, const Model *model, const char *name, Fault *fault);
bool points_check_names(const Domain *domain, const Model *model, const Table *points, Fault *fault);

/* Appends the predictions at a query to a table with as many rows. */
bool predict_into(Table *table, const Model *model, const Query *query, const Context *context, Fault *fault);
/* A new table of flat points: the inputs, the load's other forms where they follow, and the predictions. */
Table *predict_table(const Model *model, const Query *query, const Context *context, Fault *fault);
