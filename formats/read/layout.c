#include "formats/read/layout.h"

/* Units, descriptions and rulers may stand between a header and its data. */
enum { MAX_ROWS_UNDER_HEADER = 4, MAX_GAPS_UNDER_HEADER = 50 };
/* How many cells are weighed as headings before the best so far is taken. */
enum { MAX_WEIGHED_CELLS = 4 * MAX_TABLE_COLUMNS };
/* Fewer numbers than this may rise by chance. */
enum { MIN_BARE_EDGE = 4 };

const char total_words[] =
    "total totals subtotal grandtotal sum mean average avg median std stdev stddev count "
    "summe gesamt mittel mittelwert durchschnitt somme moyenne 合计 总计 平均 平均值";
const char extreme_words[] = "min max minimum maximum 最小值 最大值";

/* The length of the mark that makes a line a comment; "c " is that of VECTO's older files. */
static size_t comment_mark(const Sheet *sheet, size_t row)
{
    const char *text = sheet_text(sheet, row, 0);
    if (*text == '#' || *text == '%' || *text == '!')
        return 1 + (text[1] == text[0]);
    return (text[0] == '/' && text[1] == '/') || (text[0] == 'c' && text[1] == ' ') ? 2 : 0;
}

bool layout_is_comment(const Sheet *sheet, size_t row)
{
    return comment_mark(sheet, row) > 0 && sheet_content(sheet, row, 0) == HOLDS_WORDS;
}

char *layout_heading(const Sheet *sheet, size_t row, size_t column)
{
    if (row == NO_ROW)
        return g_strdup("");
    Cell cell = sheet_cell(sheet, row, column);
    if (cell & CELL_NUMBER)
        return cell_spelled(sheet->pool, cell);
    const char *text = cell_text(sheet->pool, cell);
    size_t mark = column == 0 ? comment_mark(sheet, row) : 0;
    text += text[mark] ? mark : 0;
    return heading_tidied(text);
}

void layout_note_rows(const Sheet *sheet, size_t first, size_t end, Report *report)
{
    for (size_t row = first; row < MIN(end, sheet->row_count); row++)
        for (size_t column = 0; column < sheet->rows[row].width; column++)
            if (sheet_content(sheet, row, column) == HOLDS_WORDS)
                report_note(report, sheet_text(sheet, row, column));
}

QuantityId layout_stated(const char *heading, const ReadOptions *options)
{
    for (size_t i = 0; options->stated && i < options->stated->len; i++) {
        const StatedColumn *stated = &g_array_index(options->stated, StatedColumn, i);
        if (g_ascii_strcasecmp(heading, stated->header) == 0)
            return quantity_named(stated->name).quantity;
    }
    return QUANTITY_NONE;
}

QuantityId layout_quantity(const char *heading, const char *unit, const ReadOptions *options)
{
    QuantityId stated = layout_stated(heading, options);
    return stated ? stated : heading_meaning(heading, unit).quantity;
}

QuantityId layout_column_quantity(const Sheet *sheet, size_t names, size_t units, size_t column,
                                  const ReadOptions *options)
{
    if (sheet_content(sheet, names, column) != HOLDS_WORDS)
        return QUANTITY_NONE;
    g_autofree char *heading = layout_heading(sheet, names, column);
    g_autofree char *unit = layout_heading(sheet, units, column);
    return layout_quantity(heading, unit, options);
}

size_t layout_families(const Sheet *sheet, size_t names, size_t units, const ReadOptions *options)
{
    bool found[FAMILY_COUNT] = {0};
    for (size_t column = 0; column < sheet->rows[names].width; column++)
        found[quantities[layout_column_quantity(sheet, names, units, column, options)].family] = true;
    return (size_t)found[FAMILY_SPEED] + found[FAMILY_LOAD] + found[FAMILY_FUEL];
}

static size_t count_units(const Sheet *sheet, size_t row)
{
    size_t count = 0;
    for (size_t column = 0; column < sheet->rows[row].width; column++) {
        g_autofree char *text = layout_heading(sheet, row, column);
        count += heading_is_unit(text);
    }
    return count;
}

/* In a row of units, "1" is that of a ratio. */
static bool has_measurement(const Sheet *sheet, size_t row)
{
    size_t numbers = sheet_count(sheet, row, HOLDS_NUMBER), ones = 0;
    for (size_t column = 0; column < sheet->rows[row].width; column++)
        ones += g_str_equal(sheet_text(sheet, row, column), "1");
    return numbers > ones || (numbers > 0 && count_units(sheet, row) < 2);
}

/* The first row with numbers under a header; NO_ROW if it is too far down. */
static size_t data_under(const Sheet *sheet, size_t header)
{
    size_t between = 0, gaps = 0;
    for (size_t row = header + 1; row < MIN(sheet->row_count, header + MAX_PREAMBLE_ROWS); row++) {
        if (layout_is_comment(sheet, row))
            continue;
        if (has_measurement(sheet, row))
            return row;
        if (sheet_count(sheet, row, HOLDS_WORDS) > 0 ? ++between > MAX_ROWS_UNDER_HEADER
                                                     : ++gaps > MAX_GAPS_UNDER_HEADER)
            break;
    }
    return NO_ROW;
}

/* How many of a row's words have a number under them, in the first few rows of data. */
static size_t count_headed(const Sheet *sheet, size_t header, size_t first)
{
    const size_t end = MIN(sheet->row_count, first + 3);
    size_t count = 0;
    for (size_t column = 0; column < sheet->rows[header].width; column++) {
        if (sheet_content(sheet, header, column) != HOLDS_WORDS)
            continue;
        size_t row = first;
        while (row < end && sheet_content(sheet, row, column) != HOLDS_NUMBER)
            row++;
        count += row < end;
    }
    return count;
}

/* The row with most known units, under the header or just above it; else any words right under it. */
static size_t find_units(const Sheet *sheet, size_t header, size_t first)
{
    size_t best = NO_ROW, max = 0;
    for (size_t row = header + 1; row < MIN(first, header + 1 + MAX_ROWS_UNDER_HEADER); row++) {
        size_t count = count_units(sheet, row);
        /* A lone word at the start of a line is a subtitle. */
        size_t words = sheet_count(sheet, row, HOLDS_WORDS);
        bool may_be_units = !layout_is_comment(sheet, row) && words > 0 && sheet->rows[row].width > 1;
        if (count > max || (best == NO_ROW && may_be_units)) {
            best = row;
            max = count;
        }
    }
    bool above = best == NO_ROW && header > 0 && count_units(sheet, header - 1) >= 2 &&
                 sheet_count(sheet, header - 1, HOLDS_NUMBER) == 0;
    return above ? header - 1 : best;
}

/* The header is the row that names most of speed, load and fuel, and then the one that heads most numbers. */
static Layout find_list(const Sheet *sheet, const ReadOptions *options, size_t *max_headed)
{
    Layout best = {.names = NO_ROW, .units = NO_ROW, .first = NO_ROW};
    size_t first = 0, weighed = 0;
    /* A header just past the limit must be seen, or a line above it would pass for one. */
    size_t end = MIN(sheet->row_count, MAX_PREAMBLE_ROWS + 2 + MAX_ROWS_UNDER_HEADER);
    for (size_t row = 0; row < end && best.families < FAMILY_COUNT - 1; row++) {
        size_t words = sheet_count(sheet, row, HOLDS_WORDS), numbers = sheet_count(sheet, row, HOLDS_NUMBER);
        if (words <= numbers)
            continue;
        first = first > row && first != NO_ROW ? first : data_under(sheet, row);
        size_t headed = first == NO_ROW ? 0 : count_headed(sheet, row, first);
        bool is_units = row == best.units && headed <= *max_headed && count_units(sheet, row) > 0;
        if (headed <= numbers || is_units)
            continue;
        weighed += sheet->rows[row].width;
        if (weighed > MAX_WEIGHED_CELLS)
            break;
        size_t units = find_units(sheet, row, first), families = layout_families(sheet, row, units, options);
        if (units == row + 1 && count_units(sheet, units) == 0 && count_units(sheet, row) == words)
            continue;
        /* A header that comes again further down does not start the table anew. */
        bool nearer = first == best.first && !layout_is_comment(sheet, row);
        bool wider = headed + nearer > *max_headed && (families == 0 || first == best.first);
        if (families > best.families || (families == best.families && wider)) {
            best = (Layout){.names = row, .units = units, .first = first, .families = families};
            *max_headed = headed;
        }
    }
    return best;
}

/* A script that saves one array of numbers puts 0 in the corner, before an edge that rises. */
static bool starts_with_zero_corner(const Sheet *sheet, size_t row)
{
    double last = 0;
    for (size_t column = 0; column < sheet->rows[row].width; column++) {
        double number = 0;
        if (!cell_parse(sheet->pool, sheet_cell(sheet, row, column), '.', &number) ||
            (column == 0 ? number != 0 : number <= last))
            return false;
        last = number;
    }
    return sheet->rows[row].width > MIN_BARE_EDGE;
}

/* Whether a cell is no number, but seems meant as one, such as 2OOO, #REF! or 1000 rpm. */
static bool is_garbled(const Sheet *sheet, size_t row, size_t column)
{
    const char *text = sheet_text(sheet, row, column);
    return sheet_content(sheet, row, column) != HOLDS_NUMBER && (g_ascii_isdigit(*text) || *text == '#') &&
           !heading_is_unit(text);
}

/* A top edge is numbers after its corner, and the row under it has a number under that corner. One cell may
 * be damaged, so that the refusal can name it. */
static bool is_top_edge(const Sheet *sheet, size_t row, size_t *edge)
{
    size_t width = sheet->rows[row].width, start = 0;
    while (sheet_content(sheet, row, start) != HOLDS_NUMBER)
        start++;
    start += starts_with_zero_corner(sheet, row);
    size_t numbers = sheet_count(sheet, row, HOLDS_NUMBER);
    if (start > 1 && sheet_content(sheet, row + 1, start - 2) == HOLDS_NUMBER &&
        (is_garbled(sheet, row, start - 1) || strchr(sheet_text(sheet, row, start - 2), '\\')))
        start--;
    *edge = start - 1;
    return start > 0 && width - start <= numbers + 1 &&
           (sheet_content(sheet, row + 1, *edge) == HOLDS_NUMBER ||
            (is_garbled(sheet, row + 1, *edge) && strchr(sheet_text(sheet, row, *edge), '\\'))) &&
           !layout_is_comment(sheet, row + 1) && sheet->rows[row + 1].width <= width;
}

/* A top edge with a unit in each cell would else pass for a header, and its columns for speeds. */
static bool is_garbled_edge(const Sheet *sheet, size_t row)
{
    size_t width = sheet->rows[row].width, column = 1;
    while (column < width && is_garbled(sheet, row, column))
        column++;
    return column == width && width > 2 && !is_garbled(sheet, row, 0);
}

static Layout matrix_layout(size_t top, size_t edge)
{
    return (Layout){.names = top,
                    .units = NO_ROW,
                    .first = top + 1,
                    .is_matrix = true,
                    .edge = edge,
                    .families = FAMILY_COUNT - 1};
}

size_t layout_first_numbers(const Sheet *sheet)
{
    for (size_t row = 0; row < MIN(sheet->row_count, MAX_PREAMBLE_ROWS + 1); row++)
        if (!layout_is_comment(sheet, row) && sheet_count(sheet, row, HOLDS_NUMBER) >= 2)
            return row;
    return NO_ROW;
}

Layout layout_find(const Sheet *sheet, const ReadOptions *options)
{
    size_t headed = 0, edge = 0;
    Layout list = find_list(sheet, options, &headed);
    if (list.names != NO_ROW && list.names > MAX_PREAMBLE_ROWS)
        return (Layout){.names = NO_ROW, .units = NO_ROW, .first = NO_ROW};
    bool has_header = list.first != NO_ROW && headed >= sheet_count(sheet, list.first, HOLDS_NUMBER) &&
                      sheet->rows[list.names].width >= sheet->rows[list.first].width;
    size_t numbers = list.families < FAMILY_COUNT - 1 ? layout_first_numbers(sheet) : NO_ROW;
    if (numbers == NO_ROW)
        return list;
    if (numbers > 0 && list.families < 2 && read_expects_names(options) &&
        is_garbled_edge(sheet, numbers - 1))
        return matrix_layout(numbers - 1, 0);
    if (has_header && list.families > 0)
        return list;
    if (numbers + 1 < sheet->row_count && is_top_edge(sheet, numbers, &edge) && !(has_header && headed > 1))
        return matrix_layout(numbers, edge);
    if (has_header || headed > 1)
        return list;
    return (Layout){.names = NO_ROW, .units = NO_ROW, .first = numbers};
}
