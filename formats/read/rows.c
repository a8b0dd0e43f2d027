#include "formats/read/rows.h"

static const Heading *find_quantity(const Frame *frame, QuantityId id)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        if (heading->meaning.quantity == id)
            return heading;
    return NULL;
}

static bool starts_block(const Frame *frame, size_t row)
{
    return row == 0 || memcmp(&frame->rows[row].labels, &frame->rows[row - 1].labels, sizeof(RowLabels)) != 0;
}

/* Whether each speed is written once in its block, at the head of its run. A logger writes a speed again, and
 * misses few. */
static bool is_written_once(const Frame *frame, const Cell *speeds)
{
    size_t written = 0, runs = 0;
    for (size_t row = 0; row < frame->row_count; row++) {
        written += speeds[row] != 0;
        runs += row > 0 && speeds[row - 1] && !speeds[row];
    }
    if (2 * runs <= written)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* A row of dashes under the header stands for units. */
    for (size_t row = speeds[0] && cell_content(frame->pool, speeds[0]) == HOLDS_NOTHING && speeds[1];
         row < frame->row_count; row++) {
        if (starts_block(frame, row))
            g_hash_table_remove_all(seen);
        if (!speeds[row] ? starts_block(frame, row)
                         : cell_content(frame->pool, speeds[row]) != HOLDS_NUMBER ||
                               !g_hash_table_add(seen, cell_spelled(frame->pool, speeds[row])))
            return false;
    }
    return true;
}

void frame_repeat_speeds(Frame *frame, Report *report)
{
    const Heading *speed = find_quantity(frame, QUANTITY_SPEED);
    /* A log over time may sample its speed less often than the rest. */
    if (!speed || find_quantity(frame, QUANTITY_TIME) || !is_written_once(frame, speed->cells))
        return;
    Mentions filled = {0};
    for (size_t row = 1; row < frame->row_count; row++)
        if (!speed->cells[row]) {
            speed->cells[row] = speed->cells[row - 1];
            mentions_add(&filled, frame->rows[row].line, 0);
        }
    report_mentions(report, &filled, "In the column \"%.60s\", a blank was read as the speed above it",
                    speed->text);
}

bool frame_remove_hidden(Frame *frame, Report *report)
{
    g_autofree bool *hidden = g_new(bool, frame->row_count);
    Mentions lines = {0};
    for (size_t row = 0; row < frame->row_count; row++) {
        hidden[row] = frame->rows[row].hidden;
        if (hidden[row] && (row == 0 || frame->rows[row - 1].line != frame->rows[row].line))
            mentions_add(&lines, frame->rows[row].line, 0);
    }
    if (lines.count == 0)
        return true;
    frame_remove_rows(frame, hidden);
    report_mentions(report, &lines, "Left out, as the workbook hides them or filters them out");
    return frame->row_count > 0 ||
           fault_set(report->fault, FAULT_UNUSABLE,
                     "Every row of the table is hidden. Show those that count, and save it again.");
}
