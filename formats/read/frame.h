/* A frame is the table in a sheet: a heading for each column, and the rows that hold data. */
#pragma once

#include "formats/read/read.h"
#include "formats/read/sheet.h"
#include "schema/quantity.h"

#define NO_ROW SIZE_MAX

/* Where the table is. */
typedef struct {
    size_t names, units; /* rows of the sheet, or NO_ROW; the names of a matrix are its top edge */
    size_t first;        /* the first row of data; NO_ROW if there is no table */
    bool is_matrix;
    size_t edge;     /* of a matrix: the column of its left edge */
    size_t families; /* how many of speed, load and fuel its headings name */
} Layout;

typedef struct {
    char *text, *unit; /* `unit` is from the row of units; either may be "" */
    bool unlabelled;   /* a part of a matrix that only the user can name */
    /* These follow from `frame_name`. */
    Content content; /* numbers if it has any, else words if it has any */
    Meaning meaning;
    char *name;
    bool needed; /* a cell that is neither a number nor absent refuses the file */
} Heading;

typedef struct {
    Sheet *sheet;
    Heading *headings;
    size_t columns;
    uint32_t *rows; /* of the sheet */
    size_t row_count;
    size_t speed_subtitle; /* the line of a note among the rows that names a speed; else 0 */
    bool point_is_usual;   /* the format, such as comma-separated text, goes with a decimal point */
} Frame;

Layout layout_find(const Sheet *sheet, const ReadOptions *options);
/* A cell as a heading: a new string, on one line and without a comment's mark. */
char *layout_heading(const Sheet *sheet, size_t row, size_t column);
bool layout_is_comment(const Sheet *sheet, size_t row);
/* Adds the words in the rows from `first` to before `end` to the report's notes. */
void layout_note_rows(const Sheet *sheet, size_t first, size_t end, Report *report);
/* How many of speed, load and fuel a row names. `units` may be NO_ROW. */
size_t layout_families(const Sheet *sheet, size_t names, size_t units, const ReadOptions *options);

/* Takes over the sheet. The headings are blank, and there is room for all its rows. */
Frame *frame_new(Sheet *sheet, size_t columns);
void frame_take_all_rows(Frame *frame);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* These take over the sheet. `title` is its name in a workbook, or "". */
Frame *frame_of_sheet(Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report);
Frame *frame_of_list(Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report);
Frame *frame_of_matrix(Sheet *sheet, const Layout *layout, const char *title, Report *report);

/* Whether a header is the one that the user wrote in an option. */
bool heading_is_called(const char *heading, const char *wanted);
/* Decides each column's content, meaning and name. */
bool frame_name(Frame *frame, const ReadOptions *options, Report *report);
/* The named frame's values, in canonical units. */
Table *frame_values(const Frame *frame, const ReadOptions *options, Report *report);
/* Warns of each unit that was assumed, or refuses it. */
bool frame_check_assumed_units(const Frame *frame, const Table *table, Report *report);

static inline size_t frame_line(const Frame *frame, size_t row)
{
    return frame->sheet->rows[frame->rows[row]].line;
}
