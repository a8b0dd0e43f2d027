/* Finds the table among titles, settings and comments. */
#pragma once

#include "formats/read/options.h"
#include "formats/read/sheet.h"
#include "schema/quantity.h"
#include "schema/report.h"

#define NO_ROW SIZE_MAX

/* What labels a row of statistics. */
extern const char total_words[], extreme_words[];

/* Where the table is. */
typedef struct {
    size_t names, units; /* rows of the sheet, or NO_ROW; the names of a matrix are its top edge */
    size_t first;        /* the first row of data; NO_ROW if there is no table */
    bool is_matrix;
    size_t edge;     /* of a matrix: the column of its left edge */
    size_t families; /* how many of speed, load and fuel its headings name */
} Layout;

/* The first row with two numbers or more; NO_ROW if it is too far down. */
size_t layout_first_numbers(const Sheet *sheet);
Layout layout_find(const Sheet *sheet, const ReadOptions *options);
/* A cell as a heading: a new string, on one line and without a comment's mark. */
char *layout_heading(const Sheet *sheet, size_t row, size_t column);
bool layout_is_comment(const Sheet *sheet, size_t row);
/* Adds the words in the rows from `first` to before `end` to the report's notes. */
void layout_note_rows(const Sheet *sheet, size_t first, size_t end, Report *report);
/* The quantity that the user states a heading to be, if any. */
QuantityId layout_stated(const char *heading, const ReadOptions *options);
/* That, or else the one that it names. */
QuantityId layout_quantity(const char *heading, const char *unit, const ReadOptions *options);
/* The same for a column of a sheet. `units` may be NO_ROW. */
QuantityId layout_column_quantity(const Sheet *sheet, size_t names, size_t units, size_t column,
                                  const ReadOptions *options);
/* How many of speed, load and fuel a row names. `units` may be NO_ROW. */
size_t layout_families(const Sheet *sheet, size_t names, size_t units, const ReadOptions *options);
