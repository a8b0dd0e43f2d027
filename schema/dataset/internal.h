/* The steps from a data set's parts to its table. */
#pragma once

#include "schema/dataset.h"
#include "schema/quantity.h"

/* Far above any engine in any unit, and far below what overflows. */
#define LARGEST_VALUE 1e12

static inline Column *column_of(const Table *table, QuantityId id)
{
    return table_find(table, quantities[id].name);
}

static inline double *values_of(const Table *table, QuantityId id)
{
    return table_numbers(table, quantities[id].name);
}

/* Either column may be NULL. */
static inline bool row_is_idle(const double *speed, const Column *load, size_t row)
{
    return (load && load->values[row] <= 0) || (speed && speed[row] == 0);
}

/* derive.c. Loading takes these steps too, so their rules are part of the stored format. */

/* The most directly measured column of a family; NULL if there is none. */
Column *first_of(const Table *table, Family family);
/* With defaults for what was not stated, and no curves. */
Engine engine_of(const Facts *facts);
/* A view of what was measured, with the quantities that follow. Warns of what it overrules. */
Table *derive_part(const DatasetPart *part, Report *report);
/* Makes the data set's table out of its parts', and the facts of its engine. */
bool derive_dataset(Dataset *dataset, GPtrArray *tables, Fault *fault);

/* check.c */

/* `derive_part` for a new part: refuses what physics does not allow, and leaves out the rows that lack a
 * value that is needed. `rows_before` is the number of rows in earlier parts. */
Table *check_part(DatasetPart *part, char *const *inputs, size_t rows_before, Report *report);

/* roles.c */

/* Gives each column the role that its name and unit show. */
void roles_find(Table *table);

/* sweep.c */

/* The settings that explain most of the scatter among repeats of speed and load; NULL if there are none. */
GStrv sweep_settings(const Dataset *dataset);
