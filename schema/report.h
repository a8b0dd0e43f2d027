/* What reading tells the user: how a file was understood, or why it was refused and which option helps. */
#pragma once

#include "schema/fields.h"

typedef struct {
    Fault *fault;
    bool of_json;     /* rows are called points, not lines */
    json_t *dialect;  /* an object: format, encoding, delimiter, decimal, sheet, layout, header_line */
    json_t *headers;  /* of all the columns found, in order */
    json_t *samples;  /* for each of those, an array of its first cells, as text */
    json_t *ignored;  /* the headers of columns without numbers */
    json_t *warnings; /* sentences */
    json_t *help;     /* of a refusal: an object with `columns`, `option` and perhaps `choices`; or NULL */
    GString *notes;   /* what the file says outside its data, which may name a unit: a line for each cell */
} Report;

Report report_new(Fault *fault);
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

void report_dialect(Report *report, const char *name, const char *value);
void report_note(Report *report, const char *text);
PRINTF_LIKE(2) void report_warn(Report *report, const char *format, ...);

/* Sets the `help` of a refusal: the file's columns, and the option that would settle it. */
void report_suggest(Report *report, const char *option);
/* Refuses the file, lists its columns, and names the option that would settle it. Returns false. */
PRINTF_LIKE(3) bool report_refuse(Report *report, const char *option, const char *format, ...);
/* Names the column that a refusal is about. Returns false. */
bool report_blame(Report *report, const char *header);
/* Refuses the row `row` (from 0), which stood on `line`. `header` may be NULL. Returns false. */
PRINTF_LIKE(5)
bool report_refuse_row(Report *report, size_t row, size_t line, const char *header, const char *format, ...);

/* The rows that one warning is about. It starts zeroed, and names the first few. */
enum { MAX_NAMED_ROWS = 50 };
typedef struct {
    size_t count, line[MAX_NAMED_ROWS], row[MAX_NAMED_ROWS];
} Mentions;

/* `row` is the place in the data set, from 1; 0 for a line that has none. */
void mentions_add(Mentions *mentions, size_t line, size_t row);
/* Warns "<text>: lines 3, 8.", unless nothing was mentioned. */
PRINTF_LIKE(3) void report_mentions(Report *report, const Mentions *mentions, const char *format, ...);
