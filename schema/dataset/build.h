/* From a table as it was read to a data set. */
#pragma once

#include "schema/dataset.h"
#include "schema/report.h"

/* A data set with what the options state, and a last part that has no rows yet. It borrows the parts of
 * `base`, which may be NULL. Faults are left in `fields`. */
Dataset *dataset_begin(Fields *fields, const Dataset *base);

/* Sets the full-load or the motoring curve from its table. A full-load table that has motoring torques too
 * sets both. */
bool dataset_add_curve(Dataset *dataset, const Table *table, bool motoring, Report *report);

/* Takes over the table as the last part's, checks it, and derives the rest. */
bool dataset_finish(Dataset *dataset, Table *measured, const Dataset *base, Report *report);

/* What GET shows. */
json_t *dataset_document(const Dataset *dataset, const Report *report);
