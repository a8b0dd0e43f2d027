/* Bytes to a table with canonical names and units:
 *
 *   text.c, delimited.c, aligned.c, workbook.c, points.c   a format's bytes → a sheet of cells
 *   layout.c, list.c, matrix.c                             where the table is in it → a frame
 *   naming.c                                               what each column is
 *   values.c                                               the decimal mark, and the numbers
 *   assumed.c                                              whether a missing unit may be assumed
 *
 * What is ambiguous is refused, never guessed. */
#pragma once

#include "formats/read/report.h"
#include "schema/table.h"

enum { MAX_STATED_COLUMNS = 64 };

/* col.NAME=HEADER */
typedef struct {
    char name[NAME_SIZE];
    char header[256]; /* or the column's number, from 1 */
} StatedColumn;

/* All may be zero. Pointers are borrowed. */
typedef struct {
    const char *sheet, *encoding;
    char decimal, decimal_if_ambiguous; /* '.' or ',' */
    GArray *stated;                     /* of StatedColumn */
    /* The table is to be stored: a speed, load or fuel in doubt is refused, and text columns are dropped. */
    bool measurements;
    char *const *inputs; /* further columns that must hold numbers */
} ReadOptions;

/* Reads the options from `fields`, and removes the members col.NAME from its object. */
void read_options_take(ReadOptions *options, Fields *fields);
void read_options_clear(ReadOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReadOptions, read_options_clear)

/* Whether the bytes are meant as JSON, in any encoding. */
bool read_is_json(const char *bytes, size_t size);
json_t *read_json(const char *bytes, size_t size, Report *report);

/* The table has every row of data, and a last column `source_line`. */
Table *read_file(const char *bytes, size_t size, const ReadOptions *options, Report *report);
/* The same from an array of objects, where a point's `source_line` is its place, from 1. */
Table *read_points(json_t *points, const ReadOptions *options, Report *report);
