#include "formats/read/frame.h"

Frame *frame_new(Sheet *sheet, size_t columns)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){
        .sheet = sheet,
        .headings = g_new0(Heading, columns),
        .columns = columns,
        .rows = g_new(uint32_t, sheet->row_count),
        .point_is_usual = sheet->delimiter == ',',
    };
    return frame;
}

void frame_take_all_rows(Frame *frame)
{
    for (; frame->row_count < frame->sheet->row_count; frame->row_count++)
        frame->rows[frame->row_count] = (uint32_t)frame->row_count;
}

void frame_free(Frame *frame)
{
    if (!frame)
        return;
    for (size_t column = 0; column < frame->columns; column++) {
        g_free(frame->headings[column].text);
        g_free(frame->headings[column].unit);
        g_free(frame->headings[column].name);
    }
    g_free(frame->headings);
    g_free(frame->rows);
    sheet_free(frame->sheet);
    g_free(frame);
}
