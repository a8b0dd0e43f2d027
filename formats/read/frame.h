/* A frame is the table in a sheet: a heading for each column, and the rows that hold data. */
#pragma once

#include "formats/read/sheet.h"
#include "schema/quantity.h"
#include "schema/report.h"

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

/* Takes over the sheet. The headings are blank, and there is room for all its rows. */
Frame *frame_new(Sheet *sheet, size_t columns);
void frame_take_all_rows(Frame *frame);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

static inline size_t frame_line(const Frame *frame, size_t row)
{
    return frame->sheet->rows[frame->rows[row]].line;
}
