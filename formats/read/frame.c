#include "formats/read/frame.h"

#include "base/memory.h"

#include <assert.h>

static void charge(Frame *frame, size_t bytes)
{
    memory_take(bytes);
    frame->charged += bytes;
}

Frame *frame_new(GString *pool, size_t row_count)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){.pool = pool, .rows = g_new(FrameRow, MAX(row_count, 1)), .row_count = row_count};
    charge(frame, row_count * sizeof(FrameRow));
    for (size_t row = 0; row < row_count; row++)
        frame->rows[row] = (FrameRow){.line = (uint32_t)row + 1};
    return frame;
}

Heading *frame_add(Frame *frame, const char *text)
{
    charge(frame, frame->row_count * sizeof(Cell));
    frame->headings = g_renew(Heading, frame->headings, frame->columns + 1);
    Heading *heading = &frame->headings[frame->columns++];
    *heading = (Heading){
        .text = g_strdup(text), .unit = g_strdup(""), .cells = g_new0(Cell, MAX(frame->row_count, 1))};
    return heading;
}

Frame *frame_of_rows(const Sheet *sheet, const uint32_t *rows, size_t row_count, size_t columns)
{
    if (!table_check_size(row_count, columns, sheet->fault) ||
        !memory_expect(row_count * (sizeof(FrameRow) + columns * sizeof(Cell)), sheet->fault))
        return NULL;
    Frame *frame = frame_new(sheet->pool, row_count);
    frame->point_is_usual = sheet->delimiter == ',';
    for (size_t column = 0; column < columns; column++)
        frame_add(frame, "")->hidden = sheet->hidden_columns[column];
    for (size_t i = 0; i < row_count; i++) {
        size_t row = rows ? rows[i] : i;
        frame->rows[i] = (FrameRow){.line = sheet->rows[row].line, .hidden = sheet->rows[row].hidden};
        for (size_t column = 0; column < columns; column++)
            frame->headings[column].cells[i] =
                sheet_stops_before(sheet, row, column) ? CELL_UNWRITTEN : sheet_cell(sheet, row, column);
    }
    return frame;
}

void frame_add_copy(Frame *frame, const Heading *other)
{
    Heading *heading = frame_add(frame, other->text);
    g_free(heading->unit);
    heading->unit = g_strdup(other->unit);
    heading->unlabelled = other->unlabelled;
    heading->in_matrix = other->in_matrix;
    heading->hidden = other->hidden;
    memcpy(heading->cells, other->cells, frame->row_count * sizeof(Cell));
}

bool frame_append(Frame *frame, const Frame *more, Fault *fault)
{
    assert(frame->columns == more->columns);
    size_t rows = frame->row_count + more->row_count;
    if (!table_check_size(rows, frame->columns, fault))
        return false;
    charge(frame, more->row_count * (sizeof(FrameRow) + frame->columns * sizeof(Cell)));
    frame->rows = g_renew(FrameRow, frame->rows, MAX(rows, 1));
    memcpy(frame->rows + frame->row_count, more->rows, more->row_count * sizeof(FrameRow));
    for (size_t column = 0; column < frame->columns; column++) {
        Heading *heading = &frame->headings[column];
        heading->hidden &= more->headings[column].hidden;
        heading->cells = g_renew(Cell, heading->cells, MAX(rows, 1));
        memcpy(heading->cells + frame->row_count, more->headings[column].cells,
               more->row_count * sizeof(Cell));
    }
    frame->row_count = rows;
    return true;
}

void frame_remove_rows(Frame *frame, const bool *unwanted)
{
    size_t kept = 0;
    for (size_t row = 0; row < frame->row_count; row++) {
        if (unwanted[row])
            continue;
        for (size_t column = 0; column < frame->columns; column++)
            frame->headings[column].cells[kept] = frame->headings[column].cells[row];
        frame->rows[kept++] = frame->rows[row];
    }
    frame->row_count = kept;
}

void frame_remove_blank_rows(Frame *frame, size_t left, size_t right)
{
    g_autofree bool *blank = g_new(bool, frame->row_count);
    for (size_t row = 0; row < frame->row_count; row++) {
        blank[row] = true;
        for (size_t column = left; column < right && blank[row]; column++)
            blank[row] = cell_content(frame->pool, frame->headings[column].cells[row]) == HOLDS_NOTHING;
    }
    frame_remove_rows(frame, blank);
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
    memory_refund(frame->charged);
    g_free(frame->headings);
    g_free(frame->rows);
    g_free(frame);
}
