#include "formats/read/frame.h"

Frame *frame_new(GString *pool, size_t row_count)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){.pool = pool, .rows = g_new(FrameRow, row_count), .row_count = row_count};
    for (size_t row = 0; row < row_count; row++)
        frame->rows[row] = (FrameRow){.line = (uint32_t)row + 1};
    return frame;
}

Heading *frame_add(Frame *frame, const char *text)
{
    frame->headings = g_renew(Heading, frame->headings, frame->columns + 1);
    Heading *heading = &frame->headings[frame->columns++];
    *heading = (Heading){
        .text = g_strdup(text), .unit = g_strdup(""), .cells = g_new0(Cell, MAX(frame->row_count, 1))};
    return heading;
}

Frame *frame_of_rows(const Sheet *sheet, const uint32_t *rows, size_t row_count, size_t columns)
{
    if (!table_check_size(row_count, columns, sheet->fault))
        return NULL;
    Frame *frame = frame_new(sheet->pool, row_count);
    frame->point_is_usual = sheet->delimiter == ',';
    for (size_t column = 0; column < columns; column++)
        frame_add(frame, "");
    for (size_t i = 0; i < row_count; i++) {
        size_t row = rows ? rows[i] : i;
        frame->rows[i].line = sheet->rows[row].line;
        for (size_t column = 0; column < columns; column++)
            frame->headings[column].cells[i] =
                sheet_stops_before(sheet, row, column) ? CELL_UNWRITTEN : sheet_cell(sheet, row, column);
    }
    return frame;
}

void frame_free(Frame *frame)
{
    if (!frame)
        return;
    for (size_t column = 0; column < frame->columns; column++) {
        g_free(frame->headings[column].text);
        g_free(frame->headings[column].unit);
        g_free(frame->headings[column].name);
        g_free(frame->headings[column].cells);
    }
    g_free(frame->headings);
    g_free(frame->rows);
    g_free(frame);
}
