#include "formats/read/blocks.h"

#include "formats/read/labels.h"
#include "formats/read/list.h"
#include "formats/read/matrix.h"

#include <math.h>

/* Below each other, each with a search for its header. A list's titles and repeated headers do not count. */
enum { MAX_BLOCKS = 100 };

static bool is_matrix(const Frame *frame)
{
    return frame->headings[frame->columns - 1].in_matrix;
}

/* A heading over nothing has none. */
static Family family_of(const Frame *frame, const Heading *heading, const ReadOptions *options)
{
    for (size_t row = 0; row < frame->row_count; row++)
        if (cell_content(frame->pool, heading->cells[row]) != HOLDS_NOTHING)
            return quantities[layout_quantity(heading->text, heading->unit, options)].family;
    return FAMILY_NONE;
}

/* The columns from `left` to before `right`. */
typedef struct {
    size_t left, right;
} ColumnRange;

/* Finds the first column of each family in a range, and counts them. */
static size_t find_families(const Frame *frame, ColumnRange range, const Heading *found[FAMILY_COUNT],
                            const ReadOptions *options)
{
    for (size_t column = range.right; column-- > range.left;)
        found[family_of(frame, &frame->headings[column], options)] = &frame->headings[column];
    return (size_t) !!found[FAMILY_SPEED] + !!found[FAMILY_LOAD] + !!found[FAMILY_FUEL];
}

static bool is_complete(const Frame *frame, const ReadOptions *options)
{
    return find_families(frame, (ColumnRange){0, frame->columns}, (const Heading *[FAMILY_COUNT]){0},
                         options) == FAMILY_COUNT - 1;
}

static bool same_heading(const Heading *heading, const Heading *other)
{
    return g_ascii_strcasecmp(heading->text, other->text) == 0 && g_str_equal(heading->unit, other->unit);
}

/* Blocks beside each other, which were first read as one list. */

static Frame *frame_like(const Frame *frame)
{
    Frame *copy = frame_new(frame->pool, frame->row_count);
    memcpy(copy->rows, frame->rows, frame->row_count * sizeof(FrameRow));
    copy->point_is_usual = frame->point_is_usual;
    return copy;
}

static void add_columns(Frame *to, const Frame *from, ColumnRange range)
{
    for (size_t column = range.left; column < range.right; column++)
        frame_add_copy(to, &from->headings[column]);
}

/* Headings that repeat along the header. The columns before and after them belong to every block. */
typedef struct {
    size_t left, right;   /* of all the blocks */
    size_t width, period; /* of one, without and with the gap that follows it */
} RepeatedHeadings;

/* All zero if the first heading that comes again starts no such run. */
static RepeatedHeadings find_repeats(const Frame *frame)
{
    const Heading *headings = frame->headings;
    for (size_t left = 0; left < frame->columns; left++)
        for (size_t next = left + 1; *headings[left].text && next < frame->columns; next++) {
            if (!same_heading(&headings[left], &headings[next]))
                continue;
            size_t period = next - left, width = period, end = next;
            while (!*headings[left + width - 1].text)
                width--;
            while (end < frame->columns && same_heading(&headings[end], &headings[end - period]))
                end++;
            size_t further = (end - left - width) / period;
            /* One heading twice is two sensors. */
            return width > 1 && further > 0
                       ? (RepeatedHeadings){left, left + further * period + width, width, period}
                       : (RepeatedHeadings){0};
        }
    return (RepeatedHeadings){0};
}

/* Each block must have a fuel of its own, if there is any. Where only the fuel repeats, it may be that of two
 * banks, unless the blocks have titles. */
static bool are_blocks(const Frame *frame, RepeatedHeadings repeats, const Sheet *sheet, size_t header,
                       const ReadOptions *options)
{
    const Heading *shared[FAMILY_COUNT] = {0};
    if (repeats.width == 0 ||
        find_families(frame, (ColumnRange){repeats.right, frame->columns}, shared, options) > 0)
        return false;
    size_t families = find_families(frame, (ColumnRange){0, repeats.left}, shared, options),
           second = repeats.left + repeats.period;
    RowLabels title = labels_above(sheet, header, second, second + repeats.period);
    return !shared[FAMILY_FUEL] && (families < 2 || title.words || title.value);
}

static bool is_hidden(const Frame *frame, ColumnRange range)
{
    while (range.left < range.right && frame->headings[range.left].hidden)
        range.left++;
    return range.left == range.right;
}

static Frame *stack_repeats(const Frame *frame, RepeatedHeadings repeats, const Sheet *sheet, size_t header,
                            Report *report)
{
    g_autoptr(Frame) stack = NULL;
    for (size_t left = repeats.left; left < repeats.right; left += repeats.period) {
        if (is_hidden(frame, (ColumnRange){left, left + repeats.width}) &&
            (stack || left + repeats.period < repeats.right)) {
            report_warn(report, "Left out, as the workbook hides it: the block in columns %zu to %zu.",
                        left + 1, left + repeats.width);
            continue;
        }
        g_autoptr(Frame) block = frame_like(frame);
        add_columns(block, frame, (ColumnRange){0, repeats.left});
        add_columns(block, frame, (ColumnRange){left, left + repeats.width});
        add_columns(block, frame, (ColumnRange){repeats.right, frame->columns});
        frame_remove_blank_rows(block, repeats.left, repeats.left + repeats.width);
        RowLabels own = labels_above(sheet, header, left, left + repeats.period);
        for (FrameRow *row = block->rows; row < block->rows + block->row_count; row++)
            row->labels = (RowLabels){own.words ? own.words : row->labels.words,
                                      own.value ? own.value : row->labels.value};
        if (!stack)
            stack = g_steal_pointer(&block);
        else if (!frame_append(stack, block, report->fault))
            return NULL;
    }
    return g_steal_pointer(&stack);
}

static bool is_gap(const Frame *frame, size_t column)
{
    const Heading *heading = &frame->headings[column];
    bool blank = !*heading->text;
    for (size_t row = 0; blank && row < frame->row_count; row++)
        blank = heading->cells[row] <= CELL_UNWRITTEN;
    return blank;
}

static ColumnRange range_until_gap(const Frame *frame, size_t left)
{
    size_t right = left;
    while (right < frame->columns && !is_gap(frame, right))
        right++;
    return (ColumnRange){left, right};
}

/* Whether a column is, in whatever unit, the speed or the load of a table's points, or their product or
 * quotient. The table may lack a load. */
static bool follows_from(const Frame *frame, const Heading *column, const Heading *const of[FAMILY_COUNT])
{
    static const int powers[][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    /* Rounding and correction factors stay within this, but for a few rows at light load. */
    const double tolerance = 0.1;
    enum { EXAMINED_ROWS = 1000 };
    for (size_t form = 0; form < (of[FAMILY_LOAD] ? COUNT_OF(powers) : 1); form++) {
        double previous = NAN;
        size_t pairs = 0, agreeing = 0;
        for (size_t row = 0; row < MIN(frame->row_count, EXAMINED_ROWS); row++) {
            double load = of[FAMILY_LOAD] ? cell_estimate(frame->pool, of[FAMILY_LOAD]->cells[row]) : 1;
            double ratio = cell_estimate(frame->pool, column->cells[row]) /
                           pow(cell_estimate(frame->pool, of[FAMILY_SPEED]->cells[row]), powers[form][0]) /
                           pow(load, powers[form][1]);
            pairs += isnormal(ratio) && isnormal(previous);
            agreeing += fabs(ratio / previous - 1) < tolerance;
            previous = ratio;
        }
        if (10 * agreeing >= 9 * pairs)
            return true;
    }
    return false;
}

/* The columns between gaps that have a speed and a fuel, and most else; empty if there are none. */
static ColumnRange find_points(const Frame *frame, const ReadOptions *options)
{
    ColumnRange best = {0};
    size_t max = 0;
    for (ColumnRange range = range_until_gap(frame, 0); range.left < frame->columns;
         range = range_until_gap(frame, range.right + 1)) {
        const Heading *of[FAMILY_COUNT] = {0};
        size_t families = find_families(frame, range, of, options);
        if (of[FAMILY_SPEED] && of[FAMILY_FUEL] && families > max) {
            best = range;
            max = families;
        }
    }
    return best;
}

/* Whether columns beyond a gap have a speed or a load that is not the points'. Where the points have no known
 * load to compare, it tells that the columns start with an axis of their own, such as the altitude. */
static bool stands_apart(const Frame *frame, ColumnRange range, ColumnRange points,
                         const ReadOptions *options)
{
    const Heading *own[FAMILY_COUNT] = {0}, *of_points[FAMILY_COUNT] = {0};
    find_families(frame, range, own, options);
    find_families(frame, points, of_points, options);
    if (!of_points[FAMILY_SPEED])
        return false;
    if (own[FAMILY_SPEED] && !follows_from(frame, own[FAMILY_SPEED], of_points))
        return true;
    if (!of_points[FAMILY_LOAD])
        return own[FAMILY_LOAD] && own[FAMILY_NONE] == &frame->headings[range.left] &&
               points.right - points.left > 2 && !layout_stated(own[FAMILY_LOAD]->text, options);
    return own[FAMILY_LOAD] && !follows_from(frame, own[FAMILY_LOAD], of_points);
}

/* A blank column may part two tables, or only space one out. */
static void split_at_gaps(const Frame *frame, GPtrArray *blocks, const ReadOptions *options)
{
    ColumnRange points = find_points(frame, options);
    if (points.right == 0 || points.right - points.left == frame->columns)
        return;
    g_autoptr(Frame) rest = frame_like(frame);
    size_t count = blocks->len, place = 0;
    for (ColumnRange range = range_until_gap(frame, 0); range.left < frame->columns;
         range = range_until_gap(frame, range.right + 1)) {
        bool apart = stands_apart(frame, range, points, options);
        place = range.left == points.left ? blocks->len : place;
        Frame *block = apart ? frame_like(frame) : rest;
        add_columns(block, frame, range);
        if (apart) {
            frame_remove_blank_rows(block, 0, block->columns);
            g_ptr_array_add(blocks, block);
        }
    }
    if (blocks->len > count) {
        frame_remove_blank_rows(rest, 0, rest->columns);
        g_ptr_array_insert(blocks, (int)place, g_steal_pointer(&rest));
    }
}

static bool add_lists(GPtrArray *blocks, const Sheet *sheet, const Layout *layout, const ReadOptions *options,
                      Report *report)
{
    g_autoptr(Frame) frame = frame_of_list(sheet, layout, options, report);
    if (!frame)
        return false;
    RepeatedHeadings repeats = find_repeats(frame);
    size_t count = blocks->len;
    if (options->measurements && are_blocks(frame, repeats, sheet, layout->names, options)) {
        Frame *stack = stack_repeats(frame, repeats, sheet, layout->names, report);
        if (!stack)
            return false;
        g_ptr_array_add(blocks, stack);
    } else if (options->measurements) {
        split_at_gaps(frame, blocks, options);
    }
    if (blocks->len == count)
        g_ptr_array_add(blocks, g_steal_pointer(&frame));
    return true;
}

/* Blocks below each other. */

/* Reads the block at the start of `rest`, and moves that past it. */
static bool add_block(GPtrArray *blocks, Sheet *rest, const Layout *layout, const char *title,
                      const ReadOptions *options, Report *report)
{
    size_t end = layout->is_matrix ? matrix_end(rest, layout) : list_end(rest, layout, options);
    Sheet block = sheet_slice(rest, 0, end);
    *rest = sheet_slice(rest, end, SIZE_MAX);
    /* The first row of a list may have a column of units. */
    layout_note_rows(&block, 0, layout->is_matrix ? end : layout->first + 1, report);
    if (!layout->is_matrix)
        return add_lists(blocks, &block, layout, options, report);
    Frame *frame = frame_of_matrix(&block, layout, title, report);
    if (frame)
        g_ptr_array_add(blocks, frame);
    return frame;
}

/* The layout of a block that the next numbers belong to. Only their first rows are shown to the search, which
 * would else pass on to a better header further down. */
static bool find_next(const Sheet *rest, size_t numbers, Layout *layout, const ReadOptions *options)
{
    enum { SHOWN_ROWS = 3 };
    Sheet start = sheet_slice(rest, 0, numbers + SHOWN_ROWS);
    *layout = layout_find(&start, options);
    return layout->names <= numbers && layout->families > 1;
}

static bool add_further_blocks(GPtrArray *blocks, Sheet rest, const ReadOptions *options, Report *report)
{
    /* A question is answered row by row, or not at all. */
    if (!options->measurements && rest.row_count > 0 && !is_matrix(blocks->pdata[0]))
        return fault_set(report->fault, FAULT_UNUSABLE,
                         "A second table, with other headings, starts on line %u. Send one table a file.",
                         rest.rows[0].line);
    Mentions stray = {0};
    for (size_t searches = 1; rest.row_count > 0; searches++) {
        size_t numbers = layout_first_numbers(&rest);
        Layout layout;
        bool ended = !options->measurements || numbers == NO_ROW || stray.count > MAX_BLOCKS;
        if (!ended && find_next(&rest, numbers, &layout, options)) {
            if (searches - stray.count >= MAX_BLOCKS)
                return fault_set(
                    report->fault, FAULT_UNUSABLE,
                    "The sheet has more than %d blocks, which is the limit. Send its points as one list.",
                    MAX_BLOCKS);
            if (!add_block(blocks, &rest, &layout, "", options, report))
                return false;
            continue;
        }
        size_t end = ended ? rest.row_count : numbers + 1;
        layout_note_rows(&rest, 0, end, report);
        for (size_t row = 0; row < end; row++)
            if (sheet_count(&rest, row, HOLDS_NUMBER) > 0)
                mentions_add(&stray, rest.rows[row].line, 0);
        rest = sheet_slice(&rest, end, SIZE_MAX);
    }
    report_mentions(report, &stray, "Left out, as they stand below the %s",
                    is_matrix(blocks->pdata[0]) ? "matrix" : "table");
    return true;
}

static bool add_blocks(GPtrArray *blocks, Sheet sheet, const Layout *layout, const char *title,
                       const ReadOptions *options, Report *report)
{
    return add_block(blocks, &sheet, layout, title, options, report) &&
           add_further_blocks(blocks, sheet, options, report);
}

/* Matrices beside each other, which together have no layout. They are cut apart at the columns that are blank
 * throughout. False if they are not that, or with a fault. */
static bool add_matrices(GPtrArray *blocks, const Sheet *sheet, const char *title, const ReadOptions *options,
                         Report *report)
{
    bool filled[MAX_TABLE_COLUMNS + 1] = {0};
    for (size_t row = 0; row < sheet->row_count; row++)
        for (size_t column = 0; column < sheet->rows[row].width; column++)
            filled[column] |= sheet_cell(sheet, row, column) != 0;
    g_autoptr(GPtrArray) strips = g_ptr_array_new_with_free_func((GDestroyNotify)sheet_free);
    g_autoptr(GArray) layouts = g_array_new(FALSE, FALSE, sizeof(Layout));
    for (size_t left = 0, right = 0; right <= MAX_TABLE_COLUMNS; right++) {
        if (!filled[right] && right > left) {
            g_ptr_array_add(strips, sheet_crop(sheet, left, right));
            Layout layout = layout_find(strips->pdata[layouts->len], options);
            if (!layout.is_matrix)
                return false;
            g_array_append_val(layouts, layout);
        }
        left = filled[right] ? left : right + 1;
    }
    for (guint i = 0; i < strips->len; i++)
        if (!add_blocks(blocks, *(Sheet *)strips->pdata[i], &g_array_index(layouts, Layout, i),
                        i == 0 ? title : "", options, report))
            return false;
    return true;
}

/* Putting blocks together. */

static bool are_alike(const Frame *frame, const Frame *other)
{
    bool alike = frame->columns == other->columns && !frame->headings[frame->columns - 1].unlabelled;
    for (size_t column = 0; alike && column < frame->columns; column++)
        alike = same_heading(&frame->headings[column], &other->headings[column]);
    return alike;
}

static bool have_same_edges(const Frame *frame, const Frame *other)
{
    bool same = is_matrix(frame) && is_matrix(other) && frame->row_count == other->row_count;
    for (size_t edge = 0; edge < MATRIX_EDGES; edge++)
        for (size_t row = 0; same && row < frame->row_count; row++)
            same =
                cell_equal(frame->pool, frame->headings[edge].cells[row], other->headings[edge].cells[row]);
    return same;
}

/* Among several matrices, one of no known quantity is called by its title. */
static void name_by_title(const Frame *frame)
{
    Heading *cells = &frame->headings[MATRIX_EDGES];
    RowLabels title = frame->rows[0].labels;
    if (cells->unlabelled && (title.words || title.value))
        heading_set_text(cells, cell_spelled(frame->pool, title.words ? title.words : title.value));
    cells->unlabelled = false;
}

static bool combine(GPtrArray *blocks, Fault *fault)
{
    for (guint i = 0; i < blocks->len; i++)
        for (guint j = i + 1; j < blocks->len; j++)
            if (are_alike(blocks->pdata[i], blocks->pdata[j])) {
                if (!frame_append(blocks->pdata[i], blocks->pdata[j], fault))
                    return false;
                g_ptr_array_remove_index(blocks, j--);
            }
    for (guint i = 0; i < blocks->len; i++)
        for (guint j = i + 1; j < blocks->len; j++) {
            Frame *frame = blocks->pdata[i], *other = blocks->pdata[j];
            if (!have_same_edges(frame, other))
                continue;
            name_by_title(frame);
            name_by_title(other);
            frame_add_copy(frame, &other->headings[MATRIX_EDGES]);
            g_ptr_array_remove_index(blocks, j--);
        }
    return true;
}

/* Such as: 2 (from line 9: "Speed", "Torque") */
static void describe(GString *text, const GPtrArray *blocks, guint index)
{
    enum { NAMED_COLUMNS = 4 };
    const Frame *frame = blocks->pdata[index];
    g_string_append_printf(text, "%s%u (", text->len > 0 ? ", " : "", index + 1);
    if (frame->row_count > 0)
        g_string_append_printf(text, "from line %u: ", frame->rows[0].line);
    for (size_t column = 0; column < MIN(frame->columns, NAMED_COLUMNS); column++)
        g_string_append_printf(text, "%s\"%.30s\"", column > 0 ? ", " : "", frame->headings[column].text);
    g_string_append(text, frame->columns > NAMED_COLUMNS ? " and more)" : ")");
}

static Frame *refuse_blocks(const GPtrArray *blocks, const char *reason, Report *report)
{
    g_autoptr(GString) list = g_string_new(NULL);
    json_t *choices = json_array();
    for (guint i = 0; i < blocks->len; i++) {
        describe(list, blocks, i);
        json_array_append_new(choices, json_sprintf("%u", i + 1));
    }
    report_refuse(report, "block", "%s Choose one with block=NUMBER, from: %.700s.", reason, list->str);
    json_object_set_new(report->help, "choices", choices);
    return NULL;
}

/* The block that was asked for, or else the only one with speed, load and fuel. */
static Frame *choose(GPtrArray *blocks, const ReadOptions *options, Report *report)
{
    if (options->block > blocks->len)
        return refuse_blocks(blocks, "The file has no such block.", report);
    if (options->block > 0 || blocks->len == 1)
        return g_ptr_array_steal_index(blocks, (guint)MAX(options->block, 1) - 1);
    g_autoptr(GString) others = g_string_new(NULL);
    guint complete = 0, chosen = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const Frame *frame = blocks->pdata[i];
        if (is_complete(frame, options) && complete++ == 0)
            chosen = i;
        else
            describe(others, blocks, i);
    }
    size_t earlier = options->earlier ? options->earlier->block : 0;
    if (complete != 1 && earlier > 0 && earlier <= blocks->len)
        return g_ptr_array_steal_index(blocks, (guint)earlier - 1);
    if (complete != 1)
        return refuse_blocks(blocks, "The file holds a second table, with other headings.", report);
    report_warn(report, "Block %u of the file was read. Left out, for lack of speed, load or fuel: %.700s.",
                chosen + 1, others->str);
    return g_ptr_array_steal_index(blocks, chosen);
}

Frame *frame_of_sheet(const Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report)
{
    if (layout->names != NO_ROW)
        json_object_set_new(report->dialect, "header_line", json_integer(sheet->rows[layout->names].line));
    report_note(report, title);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    bool unclear =
        options->measurements && layout->families < FAMILY_COUNT - 1 && sheet->row_count <= MAX_PREAMBLE_ROWS;
    if (!(unclear && add_matrices(blocks, sheet, title, options, report)) && !sheet_failed(sheet))
        add_blocks(blocks, *sheet, layout, title, options, report);
    if (sheet_failed(sheet) || !combine(blocks, report->fault))
        return NULL;
    g_autoptr(Frame) frame = choose(blocks, options, report);
    if (!frame)
        return NULL;
    report_dialect(report, "layout", is_matrix(frame) ? "matrix" : "list");
    if (is_matrix(frame)) {
        frame_remove_blank_rows(frame, MATRIX_EDGES, frame->columns);
        if (frame->row_count == 0) {
            fault_set(report->fault, FAULT_UNUSABLE, "The matrix has no values. Fill its cells.");
            return NULL;
        }
    }
    if (options->measurements)
        labels_add_columns(frame, options, report);
    return table_check_size(frame->row_count, frame->columns, report->fault) ? g_steal_pointer(&frame) : NULL;
}
