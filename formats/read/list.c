#include "formats/read/list.h"

#include "formats/read/commas.h"
#include "formats/read/labels.h"

#include <math.h>

/* How many rows of words among the data are examined for being a second header. */
enum { MAX_WORDY_ROWS = 20 };
/* How many rows of totals may stand under a header. */
enum { TYPICAL_WITHIN = 8 };

/* The rows of a sheet that hold a list's data. */
typedef struct {
    const Sheet *sheet;
    size_t columns;
    uint32_t *rows;
    size_t row_count;
    GArray *runs; /* of LabelledRun */
} Listing;

/* The rows under one title, from `first` among the list's. */
typedef struct {
    size_t first;
    RowLabels labels;
} LabelledRun;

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
        if (!isnan(cell_estimate(sheet->pool, sheet_cell(sheet, row, column))))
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

/* Rows of totals. */

typedef enum { STATISTIC_SUM, STATISTIC_MEAN, STATISTIC_MIN, STATISTIC_MAX, STATISTICS } Statistic;

/* Half a unit of the last decimal that was written, and a share for the rounding of the rows above. */
static double rounding_of(const Sheet *sheet, Cell cell, double value)
{
    const double share = 1e-3;
    const char *mark = strpbrk(cell_text(sheet->pool, cell), ".,");
    return share * fabs(value) + (mark ? pow(10, -(double)strspn(mark + 1, G_CSET_DIGITS)) / 2 : 0);
}

/* The rows that a total may be of, and how their numbers are read. */
typedef struct {
    size_t first, end;
    char decimal;
    bool only_visible; /* a spreadsheet's SUBTOTAL passes over hidden rows, and its SUM does not */
} Summed;

/* Whether a cell holds that statistic of the cells above it. `has_gap` is set if one of those is blank. */
static bool holds_statistic(const Sheet *sheet, size_t row, size_t column, Summed rows, Statistic kind,
                            bool *has_gap)
{
    /* Two rows may well add up to a third. A long log is not added up beyond hope. */
    enum { MIN_ROWS = 3, MANY_ROWS = 1000 };
    Cell cell = sheet_cell(sheet, row, column);
    double stated = 0, sum = 0, min = INFINITY, max = -INFINITY, count = 0, value = 0;
    if (!cell_parse(sheet->pool, cell, rows.decimal, &stated))
        return false;
    for (size_t above = rows.first; above < rows.end; above++) {
        if (rows.only_visible && sheet->rows[above].hidden)
            continue;
        if (!cell_parse(sheet->pool, sheet_cell(sheet, above, column), rows.decimal, &value)) {
            *has_gap = true;
            continue;
        }
        sum += value;
        min = MIN(min, value);
        max = MAX(max, value);
        if (++count > MANY_ROWS && kind == STATISTIC_SUM && min >= 0 && sum > 2 * fabs(stated))
            return false;
    }
    return count >= MIN_ROWS && fabs(stated - (double[STATISTICS]){sum, sum / count, min, max}[kind]) <=
                                    rounding_of(sheet, cell, stated);
}

/* Every number must fit, but for one whose column has lost a value since. */
static bool holds_statistics(const Sheet *sheet, size_t row, Summed rows, Statistic kind)
{
    size_t fitting = 0, excused = 0;
    for (size_t column = 0; column < sheet->rows[row].width; column++) {
        bool has_gap = false;
        if (sheet_content(sheet, row, column) != HOLDS_NUMBER)
            continue;
        if (holds_statistic(sheet, row, column, rows, kind, &has_gap))
            fitting++;
        else if (!has_gap || kind != STATISTIC_SUM || ++excused > 1)
            return false;
    }
    return fitting >= 2;
}

/* Whether a row is that statistic of the rows from `first` to before `end`, under either decimal mark. */
static bool is_statistic(const Sheet *sheet, size_t row, size_t first, size_t end, Statistic kind)
{
    bool any_hidden = false;
    for (size_t above = first; above < end; above++)
        any_hidden |= sheet->rows[above].hidden;
    for (const char *mark = ".,"; *mark; mark++)
        for (int visible = 0; visible <= any_hidden; visible++)
            if (holds_statistics(sheet, row, (Summed){first, end, *mark, visible}, kind))
                return true;
    return false;
}

static size_t first_filled(const Sheet *sheet, size_t row)
{
    size_t column = 0;
    while (column < sheet->rows[row].width && !sheet_cell(sheet, row, column))
        column++;
    return column;
}

/* Whether a row has one of the words at either end. Among the labels of points, or in a column of remarks,
 * they count only if `anywhere`: "max" may well be a point's. */
static bool is_labelled(const Sheet *sheet, const Layout *layout, size_t row, size_t typical,
                        const char *words, bool anywhere)
{
    const size_t sides[] = {first_filled(sheet, row), sheet->rows[row].width - 1u};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        size_t column = sides[side];
        const char *label = sheet_text(sheet, row, column);
        if ((unsigned char)*label < 'A' || g_str_equal(label, sheet_text(sheet, typical, column)))
            continue;
        Content usual = sheet_content(sheet, typical, column);
        bool remarks = side > 0 && usual == HOLDS_NOTHING && layout->names != NO_ROW &&
                       sheet_cell(sheet, layout->names, column);
        if ((anywhere || (usual != HOLDS_WORDS && !remarks)) && heading_is_one_of(label, words))
            return true;
    }
    return false;
}

static bool is_summary(const Sheet *sheet, const Layout *layout, size_t row, size_t typical, bool at_end)
{
    return is_labelled(sheet, layout, row, typical, total_words, at_end) ||
           is_labelled(sheet, layout, row, typical, extreme_words, false);
}

/* A last row that says "max" among other labels is no point if it is the maximum. */
static bool is_extreme(const Sheet *sheet, const Layout *layout, size_t row, size_t typical)
{
    if (sheet->row_count - row > TYPICAL_WITHIN ||
        !is_labelled(sheet, layout, row, typical, extreme_words, true))
        return false;
    size_t end = row;
    while (end > layout->first && row - end < TYPICAL_WITHIN &&
           is_summary(sheet, layout, end - 1, typical, true))
        end--;
    return is_statistic(sheet, row, layout->first, end, STATISTIC_MIN) ||
           is_statistic(sheet, row, layout->first, end, STATISTIC_MAX);
}

/* A centre point is the mean of its design, so a mean must also stand apart. */
static bool is_unlabelled_total(const Sheet *sheet, const Layout *layout, size_t row)
{
    return row > layout->first && (is_statistic(sheet, row, layout->first, row, STATISTIC_SUM) ||
                                   (sheet->rows[row].line > sheet->rows[row - 1].line + 1 &&
                                    is_statistic(sheet, row, layout->first, row, STATISTIC_MEAN)));
}

/* Where the data ends, and totals and footnotes begin. */
static size_t find_end(const Sheet *sheet, const Layout *layout, size_t typical, const ReadOptions *options)
{
    size_t end = sheet->row_count;
    for (; end > layout->first + 1 && sheet->row_count - end < MAX_PREAMBLE_ROWS; end--) {
        bool is_setting =
            sheet->rows[end - 1].width == 2 && g_str_has_suffix(sheet_text(sheet, end - 1, 0), ":");
        bool is_note = !has_number(sheet, end - 1) && sheet_count(sheet, end - 1, HOLDS_WORDS) > 0;
        if (!is_note && !is_setting && !is_summary(sheet, layout, end - 1, typical, true) &&
            !is_extreme(sheet, layout, end - 1, typical))
            break;
    }
    return end - (options->measurements && is_unlabelled_total(sheet, layout, end - 1));
}

/* The other rows. */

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

static bool is_header_again(const Sheet *sheet, const Layout *layout, size_t row)
{
    return same_row(sheet, row, layout->names) || same_row(sheet, row, layout->units);
}

size_t list_end(const Sheet *sheet, const Layout *layout, const ReadOptions *options)
{
    size_t end = layout->first + 1, header = NO_ROW, examined = 0;
    for (size_t row = end; row < sheet->row_count; row++) {
        if (!has_number(sheet, row)) {
            if (header == NO_ROW && sheet_count(sheet, row, HOLDS_WORDS) > 1 &&
                !layout_is_comment(sheet, row) && !is_header_again(sheet, layout, row) &&
                examined++ < MAX_WORDY_ROWS && layout_families(sheet, row, NO_ROW, options) > 1)
                header = row;
        } else if (header != NO_ROW) {
            return end;
        } else if ((unsigned char)*sheet_text(sheet, row, 0) < 'A' || !labels_is_title(sheet, row)) {
            end = row + 1;
        }
    }
    return sheet->row_count;
}

typedef enum { ROW_DATA, ROW_COMMENT, ROW_HEADER_AGAIN, ROW_NOTE, ROW_TITLE } RowKind;

static RowKind row_kind(const Listing *list, const Layout *layout, size_t row, size_t typical, size_t end)
{
    const Sheet *sheet = list->sheet;
    bool numbers = has_number(sheet, row);
    if (!numbers && is_header_again(sheet, layout, row))
        return ROW_HEADER_AGAIN;
    bool may_be_title =
        !numbers || (sheet->rows[row].width <= 3 && (unsigned char)*sheet_text(sheet, row, 0) >= 'A');
    if (may_be_title && row < end && list->columns > 1 && labels_is_title(sheet, row))
        return ROW_TITLE;
    if (layout_is_comment(sheet, row))
        return ROW_COMMENT;
    return row >= end || (numbers && is_summary(sheet, layout, row, typical, false)) ? ROW_NOTE : ROW_DATA;
}

static bool pick_rows(Listing *list, const Layout *layout, const ReadOptions *options, Report *report)
{
    const Sheet *sheet = list->sheet;
    size_t typical = find_typical(sheet, layout->first), end = find_end(sheet, layout, typical, options);
    size_t start = find_start(sheet, layout);
    LabelledRun run = {.labels = labels_above(sheet, layout->names, 0, MAX_TABLE_COLUMNS)};
    for (size_t row = layout->names + 1; layout->names != NO_ROW && row < start; row++)
        if (row != layout->units && labels_is_title(sheet, row))
            labels_take(&run.labels, sheet, row);
    g_array_append_val(list->runs, run);

    Mentions comments = {0}, notes = {0};
    for (size_t row = start; row < sheet->row_count; row++) {
        RowKind kind = row_kind(list, layout, row, typical, end);
        /* A question that lacks a row gets a wrong answer, so what may be a garbled one is kept. */
        if (kind >= ROW_NOTE && !options->measurements)
            kind = g_ascii_isdigit(*sheet_text(sheet, row, 0)) ? ROW_DATA
                   : layout_is_comment(sheet, row)             ? ROW_COMMENT
                                                               : ROW_NOTE;
        if (kind == ROW_DATA) {
            if (!check_width(list, layout, row, report))
                return false;
            list->rows[list->row_count++] = (uint32_t)row;
            continue;
        }
        layout_note_rows(sheet, row, row + 1, report);
        if (kind == ROW_TITLE) {
            run.first = list->row_count;
            labels_take(&run.labels, sheet, row);
            g_array_append_val(list->runs, run);
        }
        if (kind == ROW_NOTE || (kind == ROW_TITLE && !layout_is_comment(sheet, row)))
            mentions_add(&notes, sheet->rows[row].line, 0);
        else if (kind == ROW_COMMENT && has_number(sheet, row))
            mentions_add(&comments, sheet->rows[row].line, 0);
    }
    report_mentions(report, &comments, "Left out as comments, though they hold numbers");
    report_mentions(report, &notes, "Left out as notes or totals");
    return true;
}

static void label_rows(Frame *frame, const GArray *runs)
{
    const LabelledRun *run = (const LabelledRun *)runs->data, *last = run + runs->len - 1;
    for (size_t row = 0; row < frame->row_count; row++) {
        while (run < last && run[1].first <= row)
            run++;
        frame->rows[row].labels = run->labels;
    }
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
    if (!unheaded && !commas_settle(sheet, layout, options, report))
        return NULL;
    size_t headed = sheet->rows[layout->names == NO_ROW ? layout->first : layout->names].width;
    g_autofree uint32_t *rows = g_new(uint32_t, sheet->row_count);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(LabelledRun));
    Listing list = {.sheet = sheet, .columns = unheaded + headed, .rows = rows, .runs = runs};
    warn_of_rows_above(sheet, layout, report);
    Frame *frame = pick_rows(&list, layout, options, report)
                       ? frame_of_rows(sheet, rows, list.row_count, list.columns)
                       : NULL;
    if (!frame)
        return NULL;
    label_rows(frame, runs);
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
