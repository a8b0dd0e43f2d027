#include "formats/read/blocks.h"

#include "formats/read/list.h"
#include "formats/read/matrix.h"

Frame *frame_of_sheet(const Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report)
{
    report_dialect(report, "layout", layout->is_matrix ? "matrix" : "list");
    if (layout->names != NO_ROW)
        json_object_set_new(report->dialect, "header_line", json_integer(sheet->rows[layout->names].line));
    report_note(report, title);
    /* The first row of a list may have a column of units. */
    layout_note_rows(sheet, 0, layout->is_matrix ? sheet->row_count : layout->first + 1, report);
    return layout->is_matrix ? frame_of_matrix(sheet, layout, title, report)
                             : frame_of_list(sheet, layout, options, report);
}
