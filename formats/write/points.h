/* Tables as text. All bulk numbers go through `number_write`, so JSON and CSV agree to the digit. */
#pragma once

#include "schema/table.h"

/* The room that `number_write` needs, which is more than it keeps. */
enum { NUMBER_ROOM = 64 };

/* Writes the fewest digits that strtod reads back as the same finite number, and returns their end. */
char *number_write(char *out, double number);
void number_append(GString *out, double number);

typedef enum { SYNTAX_JSON, SYNTAX_CSV } Syntax;

/* Numbers or flags, separated by commas. What is not finite is null in JSON and blank in CSV. */
void values_append(GString *out, const double *values, size_t count, ColumnType type, Syntax syntax);
/* A JSON string, or a CSV field that stays text in a spreadsheet. NULL is null. */
void text_append(GString *out, const char *text, Syntax syntax);

/* One row, as a JSON object. */
void point_append_json(GString *out, const Table *table, size_t row);
/* Rows `first` up to `end`, as a JSON array of objects. */
void points_append_json(GString *out, const Table *table, size_t first, size_t end);
/* A header and all rows. */
void points_append_csv(GString *out, const Table *table);
