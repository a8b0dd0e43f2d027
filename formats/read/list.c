#include "formats/read/list.h"

/* How many rows of words among the data are examined for being a second header, or a subtitle. */
enum { MAX_WORDY_ROWS = 20 };
/* How many rows of totals may stand under a header. */
enum { TYPICAL_WITHIN = 8 };

/* The rows of a sheet that hold a list's data. */
typedef struct {
    const Sheet *sheet;
    size_t columns;
    uint32_t *rows;
    size_t row_count, speed_subtitle;
} Listing;

static bool same_row(const Sheet *sheet, size_t row, size_t other)
{
    if (other == NO_ROW || sheet->rows[row].width != sheet->rows[other].width)
        return false;
    for (size_t column = 0; column < sheet->rows[row].width; column++)
        if (!g_str_equal(sheet_text(sheet, row, column), sheet_text(sheet, other, column)))
            return false;
    return true;
}

static bool has_number(const Sheet *sheet, size_t row)
{
    for (size_t column = 0; column < sheet->rows[row].width; column++)
        if (sheet_content(sheet, row, column) == HOLDS_NUMBER)
            return true;
    return false;
}

/* Among the first rows, the one that is most like data: totals may stand right under the header. */
static size_t find_typical(const Sheet *sheet, size_t first)
{
    size_t typical = first;
    for (size_t row = first + 1; row < MIN(sheet->row_count, first + TYPICAL_WITHIN); row++)
        if (sheet_count(sheet, row, HOLDS_NUMBER) >= sheet_count(sheet, typical, HOLDS_NUMBER) &&
            sheet_count(sheet, row, HOLDS_WORDS) < sheet_count(sheet, typical, HOLDS_WORDS))
            typical = row;
    return typical;
}

/* In a column of labels, "max" may well be a point's, and so may "mean" unless it is `at_end`. */
static bool is_summary(const Sheet *sheet, size_t row, size_t typical, bool at_end)
{
    size_t column = 0;
    while (column < sheet->rows[row].width && !sheet_cell(sheet, row, column))
        column++;
    const char *label = sheet_text(sheet, row, column);
    if ((unsigned char)*label < 'A' || g_str_equal(label, sheet_text(sheet, typical, column)))
        return false;
    bool among_labels = sheet_content(sheet, typical, column) == HOLDS_WORDS;
    if (!among_labels && heading_is_one_of(label, "min max minimum maximum 最小值 最大值"))
        return true;
    return (at_end || !among_labels) &&
           heading_is_one_of(
               label, "total totals subtotal grandtotal sum mean average avg median std stdev stddev count "
                      "summe gesamt mittel mittelwert durchschnitt somme moyenne 合计 总计 平均 平均值");
}

/* Where the data ends, and totals and footnotes begin. */
static size_t find_end(const Sheet *sheet, size_t first, size_t typical)
{
    size_t end = sheet->row_count;
    for (; end > first + 1 && sheet->row_count - end < MAX_PREAMBLE_ROWS; end--) {
        bool is_setting =
            sheet->rows[end - 1].width == 2 && g_str_has_suffix(sheet_text(sheet, end - 1, 0), ":");
        bool is_note = !has_number(sheet, end - 1) && sheet_count(sheet, end - 1, HOLDS_WORDS) > 0;
        if (!is_note && !is_setting && !is_summary(sheet, end - 1, typical, true))
            break;
    }
    return end;
}

/* In text, a number beyond the last heading or a cell too few means that the cells have slipped. */
static bool check_width(const Listing *list, const Layout *layout, size_t row, Report *report)
{
    const Sheet *sheet = list->sheet;
    size_t width = sheet->rows[row].width, line = sheet->rows[row].line;
    if (sheet->delimiter == ' ' && sheet_stops_before(sheet, row, list->columns - 1))
        return report_refuse_row(report, list->row_count, line, NULL,
                                 "it has %zu cells under %zu headings, and its spaces do not show which are "
                                 "blank. Write n/a in them, or save the file with commas or tabs.",
                                 width, list->columns);
    bool as_header = layout->names != NO_ROW && sheet->rows[row].fields == sheet->rows[layout->names].fields;
    for (size_t column = list->columns; sheet->delimiter && !as_header && column < width; column++)
        if (sheet_content(sheet, row, column) == HOLDS_NUMBER)
            return report_refuse_row(
                report, list->row_count, line, NULL,
                "it has %zu cells under %zu headings. Give each column a heading, and put "
                "numbers that hold the delimiter in quotation marks.",
                width, list->columns);
    return true;
}

/* Rows of nothing but "n/a" above the first number are data too; a ruler of dashes is not. */
static size_t find_start(const Sheet *sheet, const Layout *layout)
{
    size_t start = layout->first;
    while (layout->names != NO_ROW && start > layout->names + 1 &&
           sheet_count(sheet, start - 1, HOLDS_WORDS) == 0 &&
           !g_str_has_prefix(sheet_text(sheet, start - 1, sheet->rows[start - 1].width - 1), "--"))
        start--;
    return start;
}

static void warn_of_rows_above(const Sheet *sheet, const Layout *layout, Report *report)
{
    size_t like_data = MAX(sheet_count(sheet, layout->first, HOLDS_NUMBER), 2);
    Mentions above = {0};
    for (size_t row = 0; layout->names != NO_ROW && row < layout->names; row++)
        if (sheet_count(sheet, row, HOLDS_NUMBER) >= like_data)
            mentions_add(&above, sheet->rows[row].line, 0);
    report_mentions(report, &above, "Left out, as they stand above the header");
}

typedef enum { ROW_DATA, ROW_COMMENT, ROW_HEADER_AGAIN, ROW_NOTE, ROW_WORDS } RowKind;

static RowKind row_kind(const Listing *list, const Layout *layout, size_t row, size_t typical, size_t end)
{
    const Sheet *sheet = list->sheet;
    if (layout_is_comment(sheet, row))
        return ROW_COMMENT;
    if (has_number(sheet, row))
        return row >= end || is_summary(sheet, row, typical, false) ? ROW_NOTE : ROW_DATA;
    if (same_row(sheet, row, layout->names) || same_row(sheet, row, layout->units))
        return ROW_HEADER_AGAIN;
    size_t words = sheet_count(sheet, row, HOLDS_WORDS);
    if (row >= end || (words == 1 && list->columns > 1))
        return ROW_NOTE;
    return words > 1 ? ROW_WORDS : ROW_DATA;
}

static bool names_speed(const Sheet *sheet, size_t row)
{
    g_autofree char *text = layout_heading(sheet, row, 0);
    return heading_mentions(text, QUANTITY_SPEED) || heading_last_unit_within(text, QUANTITY_SPEED);
}

static bool pick_rows(Listing *list, const Layout *layout, const ReadOptions *options, Report *report)
{
    const Sheet *sheet = list->sheet;
    size_t typical = find_typical(sheet, layout->first), end = find_end(sheet, layout->first, typical);
    Mentions comments = {0}, notes = {0};
    size_t wordy_rows = 0, subtitles = 0;
    for (size_t row = find_start(sheet, layout); row < sheet->row_count; row++) {
        size_t line = sheet->rows[row].line;
        RowKind kind = row_kind(list, layout, row, typical, end);
        /* A question that lacks a row gets a wrong answer, so what may be a garbled one is kept. */
        if (kind == ROW_NOTE && !options->measurements && g_ascii_isdigit(*sheet_text(sheet, row, 0)))
            kind = ROW_DATA;
        if (kind == ROW_WORDS && wordy_rows++ < MAX_WORDY_ROWS &&
            layout_families(sheet, row, NO_ROW, options) > 1)
            return fault_set(
                report->fault, FAULT_UNUSABLE,
                "A second table, with other headings, starts on line %zu. Send one table a file.", line);
        if (kind == ROW_DATA || kind == ROW_WORDS) {
            if (!check_width(list, layout, row, report))
                return false;
            list->rows[list->row_count++] = (uint32_t)row;
            continue;
        }
        layout_note_rows(sheet, row, row + 1, report);
        if (kind != ROW_HEADER_AGAIN && row < end && subtitles++ < MAX_WORDY_ROWS && names_speed(sheet, row))
            list->speed_subtitle = line;
        if (kind == ROW_NOTE)
            mentions_add(&notes, line, 0);
        else if (kind == ROW_COMMENT && has_number(sheet, row))
            mentions_add(&comments, line, 0);
    }
    report_mentions(report, &comments, "Left out as comments, though they hold numbers");
    report_mentions(report, &notes, "Left out as notes or totals");
    return true;
}

/* R and pandas number the rows, from 0 or 1, in a first column that the header leaves out. */
static bool has_unheaded_counter(const Sheet *sheet, const Layout *layout)
{
    if (layout->names == NO_ROW || layout->units != NO_ROW || !sheet->delimiter ||
        !sheet_cell(sheet, layout->names, 0) || layout->first + 1 == sheet->row_count)
        return false;
    size_t start = !g_str_equal(sheet_text(sheet, layout->first, 0), "0");
    for (size_t row = layout->first; row < sheet->row_count; row++) {
        double number = 0;
        if (sheet->rows[row].width != sheet->rows[layout->names].fields + 1 ||
            !cell_parse(sheet->pool, sheet_cell(sheet, row, 0), '.', &number) ||
            number != (double)(start + row - layout->first))
            return false;
    }
    return true;
}

Frame *frame_of_list(const Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report)
{
    size_t unheaded = has_unheaded_counter(sheet, layout);
    size_t headed = sheet->rows[layout->names == NO_ROW ? layout->first : layout->names].width;
    g_autofree uint32_t *rows = g_new(uint32_t, sheet->row_count);
    Listing list = {.sheet = sheet, .columns = unheaded + headed, .rows = rows};
    warn_of_rows_above(sheet, layout, report);
    Frame *frame = pick_rows(&list, layout, options, report)
                       ? frame_of_rows(sheet, rows, list.row_count, list.columns)
                       : NULL;
    if (!frame)
        return NULL;
    frame->speed_subtitle = list.speed_subtitle;
    for (size_t column = 0; column < headed; column++) {
        Heading *heading = &frame->headings[unheaded + column];
        g_autofree char *unit = layout_heading(sheet, layout->units, column);
        char *bare = *unit == '[' || *unit == '(' ? heading_bracketed(unit) : NULL;
        heading_set_text(heading, layout_heading(sheet, layout->names, column));
        g_free(heading->unit);
        heading->unit = bare ? bare : g_steal_pointer(&unit);
    }
    return frame;
}
