/* From a table as it was read to a data set. */
#pragma once

#include "schema/dataset.h"
#include "schema/report.h"

enum { MAX_CURVE_POINTS = 10000 };

/* A data set with a name and engine facts from the options, else from `base` (which may be NULL), else the
 * defaults; and with no rows yet. Faults are left in `fields`. */
Dataset *dataset_begin(Fields *fields, const Dataset *base);

/* Sets the full-load or the motoring curve from its table. A full-load table
 * that has motoring torques too sets both. */
bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report);

/* Takes over the table, checks and completes it, and puts it after the rows of `base`. `inputs` are the
 * user's, or NULL. */
bool dataset_finish(Dataset *dataset, Table *table, const Dataset *base, char *const *inputs, Report *report);

/* What GET shows. */
json_t *dataset_document(const Dataset *dataset, const Report *report);

/* The steps of `dataset_finish`. */

/* Refuses a table without what a data set needs, leaves out the rows that lack it, and adds the quantities
 * that follow. `rows_before` is the number of rows that will come before the table's. */
bool derive_quantities(Table *table, const Engine *engine, char *const *inputs, size_t rows_before,
                       Report *report);
/* Fills in the loads and fuel flows that a newly known displacement gives the older rows. */
void derive_gaps(Table *table, const Engine *engine);
/* The columns that explain most of the scatter among repeats of speed and load; NULL if there are none. */
GStrv sweep_settings(const Dataset *dataset);
