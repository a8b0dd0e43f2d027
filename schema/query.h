/* Questions to a model and its answers, as named columns. A load may come in any form that the model can
 * convert; where several are given, the model's own form counts, then torque, power and BMEP. */
#pragma once

#include "engine/model/model.h"
#include "schema/dataset.h"
#include "schema/fields.h"

/* The input that a name stands for, which for any form of the load is the load input; or NO_INPUT. */
int query_input_index(const Domain *domain, const char *name);
/* Refuses a name that is no input and may not come along. `document` is the model's. */
bool query_check_name(const Domain *domain, const json_t *document, const char *name, Fault *fault);
/* Refuses a form of the load that the model cannot convert to its own. */
bool query_check_load(const Domain *domain, InputKind kind, bool speed_given, Fault *fault);

/* Borrows the table's columns. Rows may differ in their form of the load: `arena` then gets the merged
 * column. Other columns are left alone. A missing input or a negative speed is refused by row and column. */
bool query_from_table(const Domain *domain, const Table *table, Arena *arena, Query *query, Fault *fault);

/* One point, and the storage that its query points into. */
typedef struct {
    Query query;
    double x[MAX_INPUTS], speed_rpm, torque_nm;
} PointQuery;

/* Reads the inputs by name. The caller finishes the fields. */
bool query_from_fields(const Domain *domain, Fields *fields, PointQuery *point);

/* What a prediction's value and bounds are called: bsfc_g_kwh, bsfc_low_g_kwh and bsfc_high_g_kwh, or for
 * another target NAME, NAME_low and NAME_high. */
typedef struct {
    char value[NAME_SIZE], low[NAME_SIZE + 8], high[NAME_SIZE + 8];
} PredictionNames;

PredictionNames prediction_names(const Response *response);
/* Appends a column to users' columns, and returns its values. One that has its name gets "given_" before it.
 */
double *answer_column_add(Table *table, const char *name, ColumnType type);
/* Appends a prediction's columns so, and returns them for `model_predict` to fill. */
Predictions predictions_add(Table *table, const Response *response);

/* A new table of flat points: the inputs, the load's other forms where they follow, and the prediction. */
Table *query_answer(const Model *model, const Query *query, const Context *context, Fault *fault);
