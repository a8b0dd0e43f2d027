/* The steps from a data set's parts to its table. */
#pragma once

#include "schema/dataset.h"
#include "schema/quantity.h"

/* Rounding in a file stays under this share, and so do batches of one fuel in their heating value. */
#define DISAGREEMENT 0.02

static inline Column *column_of(const Table *table, QuantityId id)
{
    return table_find(table, quantities[id].name);
}

static inline double *values_of(const Table *table, QuantityId id)
{
    return table_numbers(table, quantities[id].name);
}

/* Of a column that may be NULL. */
static inline QuantityId quantity_of(const Column *column)
{
    return column ? quantity_named(column->name).quantity : QUANTITY_NONE;
}

static inline const double *lines_of(const Table *table)
{
    return table_numbers(table, "source_line");
}

static inline DatasetPart *last_part(const Dataset *dataset)
{
    return dataset_part(dataset, dataset->parts->len - 1);
}

/* Either column may be NULL. */
static inline bool row_is_idle(const double *speed, const Column *load, size_t row)
{
    return (load && load->values[row] <= 0) || (speed && speed[row] == 0);
}

static inline bool row_is_excluded(const Dataset *dataset, size_t row)
{
    return dataset->excluded && dataset->excluded[row];
}

/* statements.c */

Facts facts_unstated(void);
/* The options that would state all this again, with the reader's for the last part. */
json_t *statements_json(const Dataset *dataset);
/* Replaces the headers among the stated roles by the names of these columns, or of those of `base`. */
bool resolve_roles(Dataset *dataset, const Table *table, const Dataset *base, Report *report);

/* restate.c */

/* Names a column after its header, with no meaning, and unlike any of `taken`. */
void set_column_aside(Table *table, Column *column, const Table *taken);
/* Drops the parts' warnings that hold both texts. */
void warnings_forget(Dataset *dataset, const char *text, const char *other_text);

/* derive.c. Loading takes these steps too, so their rules are part of the stored format. */

/* The most directly measured column of a family; NULL if there is none. */
Column *first_of(const Table *table, Family family);
/* With defaults for what was not stated, and no curves. */
Engine engine_of(const Facts *facts);
/* Whether its header says that a load was corrected to standard air. It may be NULL. */
bool is_corrected(const Column *load);
/* Whether a load in per cent is headed as J1939's, whose basis is the reference torque. */
bool share_is_j1939(const Column *share);
/* Whether, in most loaded rows, the power is further than this share from speed × torque. */
bool power_disagrees(const Table *measured, double share);
/* The measured load and the measured fuel from which the others follow; NULL if there is none. */
const Column *ruling_load(const Table *measured);
const Column *ruling_fuel(const DatasetPart *part);
/* A row's heating value: its own, or else the engine's. `own` may be NULL. */
double row_lhv(const double *own, const Engine *engine, size_t row);
/* A view of what was measured, with the quantities that follow. Warns of what it overrules. */
Table *derive_part(const DatasetPart *part, const Curve *full_load, Report *report);
/* Makes the data set's table out of its parts', and the facts of its engine. */
bool derive_dataset(Dataset *dataset, GPtrArray *tables, Fault *fault);

/* check.c. `table` is the part's derived one, with its roles. */

/* Refuses a part that lacks what a data set needs, or that physics does not allow. */
bool check_part(const DatasetPart *part, const Table *table, char *const *inputs, Report *report);
bool refuse_no_rows(Fault *fault);
/* `rows_before` is the number of rows in earlier parts. */
bool check_efficiency(const DatasetPart *part, const Table *table, size_t rows_before, bool may_refuse,
                      Report *report);
/* Warns of stated facts that the measurements speak against. */
void question_facts(const Dataset *dataset, Report *report);

/* rows.c */

/* Where the fuel is named once, at the head of its rows, gives each of them that name. */
void fill_fuel_labels(Table *measured, Report *report);
/* Sets a column `excluded` aside unless it holds nothing but marks. */
void check_marks(Table *measured, Report *report);
/* Removes from the last part, and from its derived table, the rows that lack a value that is needed and those
 * that an earlier part has already. */
bool leave_out_rows(Dataset *dataset, Table *table, size_t rows_before, Report *report);
/* Then turns the part's column `excluded` into stated exclusions. `revised` is the data set whose file was
 * read again, or NULL. */
bool take_exclusions(Dataset *dataset, Table *table, size_t rows_before, const Dataset *revised,
                     Report *report);

/* roles.c */

/* Whether a column's role is settled by physics. */
bool role_is_fixed(const Column *column);
/* Whether a column is among those whose role was stated. */
bool role_is_stated(const Dataset *dataset, const Column *column);
/* Gives each column the role that was stated, or that its name and unit show. */
void roles_find(const Dataset *dataset, Table *table);
/* NULL if there is none. */
const Column *first_in_role(const Table *table, ColumnRole role);
/* The form of the load that the file gave, or per cent without a basis; NULL if there is none. */
const Column *given_load(const Dataset *dataset);
/* Whether it is a label that the data may show to be a group. */
bool may_be_group(const Column *column);
/* Whether it may be one all the same, though by its name or its numbers it is not. */
bool may_hide_group(const Column *column, size_t rows);

/* sweep.c */

/* Finds what explains the default target beyond speed and load. Labels that do so become groups, columns
 * that only restate it become responses, and settings are returned; NULL if there are none. */
GStrv sweep_find(Dataset *dataset);
