/* A frame is the table in a sheet: the cells of its data, column by column, each under a heading. */
#pragma once

#include "formats/read/sheet.h"
#include "schema/quantity.h"
#include "schema/report.h"

/* The heading of the blocks' titles, where they do not say what they are. */
#define BARE_LABEL "label"

typedef struct {
    char *text, *unit; /* `unit` is from the row of units; either may be "" */
    Cell *cells;       /* under it */
    bool unlabelled;   /* a part of a matrix that only the user can name */
    bool in_matrix;    /* its cells are those of a matrix, not of an edge */
    bool is_label;     /* its cells are the labels of blocks */
    bool hidden;       /* by its workbook */
    /* These follow from `frame_name`. */
    Content content; /* numbers if it has any, else words if it has any */
    Meaning meaning; /* unless the format gave it */
    char *name;
    bool verbatim; /* it stays text, even if it holds numbers */
    bool needed;   /* a cell that is neither a number nor absent refuses the file */
} Heading;

/* The titles that a row stands under; either may be blank. */
typedef struct {
    Cell words; /* such as "Diesel" */
    Cell value; /* with a number, such as "1500 rpm" */
} RowLabels;

typedef struct {
    uint32_t line; /* in the file */
    RowLabels labels;
    bool hidden;
} FrameRow;

typedef struct {
    GString *pool; /* borrowed */
    Heading *headings;
    size_t columns;
    FrameRow *rows;
    size_t row_count;
    size_t charged;        /* to the memory account */
    size_t speed_subtitle; /* the line of a label that names a speed, but gave no column of them; else 0 */
    bool point_is_usual;   /* the format, such as comma-separated text, goes with a decimal point */
} Frame;

/* With no columns yet. Its rows are counted as lines from 1. */
Frame *frame_new(GString *pool, size_t row_count);
/* Appends a column of blanks, under a copy of `text`. It moves the other headings. */
Heading *frame_add(Frame *frame, const char *text);
/* The first columns of these rows of a sheet, or of its first rows if `rows` is NULL, under blank headings.
 * NULL, with the sheet's fault set, if that is past a limit. */
Frame *frame_of_rows(const Sheet *sheet, const uint32_t *rows, size_t row_count, size_t columns);
/* Appends a copy of a column of a frame with as many rows. */
void frame_add_copy(Frame *frame, const Heading *other);
/* Appends the rows of a frame with as many columns. */
bool frame_append(Frame *frame, const Frame *more, Fault *fault);
void frame_remove_rows(Frame *frame, const bool *unwanted);
/* Removes the rows that hold nothing in the columns from `left` to before `right`. */
void frame_remove_blank_rows(Frame *frame, size_t left, size_t right);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* Takes over the text. */
static inline void heading_set_text(Heading *heading, char *text)
{
    g_free(heading->text);
    heading->text = text;
}
