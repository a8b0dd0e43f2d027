/* Tables as JSON and as CSV. */
#pragma once

#include "formats/write/json.h"
#include "schema/table.h"

typedef enum { SYNTAX_JSON, SYNTAX_CSV } Syntax;

/* Numbers or flags, separated by commas. What is not finite is null in JSON and blank in CSV. */
void values_append(GString *out, const double *values, size_t count, ColumnType type, Syntax syntax);
/* A field that stays text in a spreadsheet. NULL is blank. */
void text_append_csv(GString *out, const char *text);

/* A distinct name for each column. Ours are the `reserved` ones, if any, and the last of several alike: a
 * user's column that has one of them gets GIVEN_PREFIX before it. */
GStrv table_distinct_names(const Table *table, const char *const *reserved);

/* One row, as members of the JSON object that is open. The table has a column. */
void members_append_json(GString *out, const Table *table, size_t row);
/* One row, as a JSON object. */
void point_append_json(GString *out, const Table *table, size_t row);
/* Rows `first` up to `end`, as a JSON array of objects. */
void points_append_json(GString *out, const Table *table, size_t first, size_t end);
/* A header and all rows. */
void points_append_csv(GString *out, const Table *table);

/* How many rows, and at least one, stay within so many bytes of JSON whatever their numbers are. */
size_t points_json_within(const Table *table, size_t bytes);
