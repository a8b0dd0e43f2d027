#include "formats/read/values.h"

#include "formats/read/number.h"

#include <math.h>

/* What the text columns of one table may take, counting an allocation's overhead for each cell. */
enum { MAX_TEXT_BYTES = 128 << 20, TEXT_OVERHEAD = 32 };

/* The first cell that is a different number under each mark. */
typedef struct {
    const char *text;
    size_t row, column;
    bool usual_point; /* a cell such as 22.507 was passed over, in a format where a point is usual */
} Ambiguity;

/* The mark that the column's first telling cell shows, or 0. */
static char decimal_shown(const Frame *frame, size_t column, Ambiguity *ambiguity)
{
    bool is_speed = frame->headings[column].meaning.quantity == QUANTITY_SPEED;
    for (size_t row = 0; row < frame->row_count; row++) {
        const char *text = cell_text(frame->pool, frame->headings[column].cells[row]), *mark = text;
        while (*mark && *mark != '.' && *mark != ',')
            mark++;
        if (!*mark)
            continue;
        double number = 0;
        bool by_point = number_parse(text, '.', &number), by_comma = number_parse(text, ',', &number);
        if (by_point != by_comma)
            return by_point ? '.' : ',';
        /* Where a point is usual, only a comma raises a doubt, and not in a speed such as "1,500". */
        bool doubtful = by_point && (!frame->point_is_usual || (*mark == ',' && !is_speed));
        ambiguity->usual_point |= by_point && !doubtful;
        if (doubtful && !ambiguity->text)
            *ambiguity = (Ambiguity){text, row, column, ambiguity->usual_point};
    }
    return 0;
}

/* Needed columns are asked first: another may hold dates or version numbers. Returns 0 after a refusal. */
static char find_decimal(const Frame *frame, char if_ambiguous, Report *report)
{
    Ambiguity ambiguity = {0};
    for (int pass = 0; pass < 2 && (ambiguity.text || !ambiguity.usual_point); pass++)
        for (size_t column = 0; column < frame->columns; column++) {
            const Heading *heading = &frame->headings[column];
            if (heading->content != HOLDS_NUMBER || heading->needed != (pass == 0))
                continue;
            char decimal = decimal_shown(frame, column, &ambiguity);
            if (decimal)
                return decimal;
        }
    if (!ambiguity.text)
        return '.';
    if (if_ambiguous)
        return if_ambiguous;
    const char *header = frame->headings[ambiguity.column].text;
    report_refuse(report, "decimal",
                  "\"%s\" in the column \"%.60s\" (line %u) is ambiguous: its mark may set off decimals or "
                  "thousands. Say which mark is the decimal one: decimal=point or decimal=comma.",
                  ambiguity.text, header, frame->rows[ambiguity.row].line);
    report->fault->row = ambiguity.row + 1;
    report_blame(report, header);
    return 0;
}

static bool refuse_cell(const Frame *frame, size_t row, const Heading *heading, const char *text,
                        char decimal, Report *report)
{
    size_t line = frame->rows[row].line;
    if (number_is_possible(text))
        return report_refuse_row(
            report, row, line, heading->text,
            "\"%.40s\" in the column \"%.60s\" does not fit the decimal %s that the file is "
            "read with. Write all numbers alike, or set decimal=%s.",
            text, heading->text, decimal == '.' ? "point" : "comma", decimal == '.' ? "comma" : "point");
    return report_refuse_row(
        report, row, line, heading->text,
        "\"%.40s\" in the column \"%.60s\" is not a finite number. Correct it, or leave it "
        "blank.",
        text, heading->text);
}

/* "35 %" is 35 where the column may be a percentage. */
static bool parse_percentage(const Heading *heading, const char *text, char decimal, double *number)
{
    QuantityId id = heading->meaning.quantity;
    if ((id && heading->meaning.unit != quantities[QUANTITY_EFFICIENCY].units) ||
        !g_str_has_suffix(text, "%"))
        return false;
    g_autofree char *digits = g_strchomp(g_strndup(text, strlen(text) - 1));
    return number_parse(digits, decimal, number);
}

static double factor_of(const Heading *heading)
{
    return heading->meaning.unit ? heading->meaning.unit->factor : 1;
}

/* What benches write for a reading that they lack. */
static bool is_filler(double number)
{
    return number == -999 || number == -9999 || number == -99999 || number == 99999 || number == 1e10;
}

/* Fillers become blanks, unless the column's other values come near them. */
static void blank_fillers(const Frame *frame, const Heading *heading, double *values, Report *report)
{
    double largest = 0;
    bool suspect = false;
    for (size_t row = 0; row < frame->row_count; row++) {
        if (!(fabs(values[row]) > largest) || isinf(values[row]))
            continue;
        if (is_filler(values[row]))
            suspect = true;
        else
            largest = fabs(values[row]);
    }
    Mentions fillers = {0};
    for (size_t row = 0; suspect && largest > 0 && row < frame->row_count; row++)
        if (is_filler(values[row]) && fabs(values[row]) > 2 * largest) {
            mentions_add(&fillers, frame->rows[row].line, 0);
            values[row] = NAN;
        }
    report_mentions(report, &fillers, "In the column \"%.60s\", a filler such as -9999 was read as blank",
                    heading->text);
}

/* Counts the numbers, and mentions the cells that hold something else. */
static bool parse_column(const Frame *frame, size_t column, char decimal, double *values, size_t *numbers,
                         Mentions *strays, Report *report)
{
    const Heading *heading = &frame->headings[column];
    double factor = factor_of(heading);
    for (size_t row = 0; row < frame->row_count; row++) {
        Cell cell = frame->headings[column].cells[row];
        const char *text = cell_text(frame->pool, cell);
        double number = 0;
        if ((cell_parse(frame->pool, cell, decimal, &number) ||
             parse_percentage(heading, text, decimal, &number)) &&
            isfinite(number * factor)) {
            values[row] = number;
            ++*numbers;
        } else if (heading->needed && heading->meaning.quantity == QUANTITY_BSFC &&
                   number_is_not_finite(text)) {
            /* Right for a row without load, and refused later in any other. */
            values[row] = INFINITY;
        } else if (heading->needed && cell == CELL_UNWRITTEN) {
            return report_refuse_row(
                report, row, frame->rows[row].line, heading->text,
                "it ends before the column \"%.60s\". Give every row all its cells, even blank ones.",
                heading->text);
        } else if (!number_is_absent(text)) {
            if (heading->needed)
                return refuse_cell(frame, row, heading, text, decimal, report);
            if (!number_is_not_finite(text))
                mentions_add(strays, frame->rows[row].line, 0);
        }
    }
    return true;
}

static bool copy_texts(const Frame *frame, size_t column, Table *table, size_t *bytes, Fault *fault)
{
    Column *out = table_add(table, frame->headings[column].name, COLUMN_TEXT);
    out->source = g_strdup(frame->headings[column].text);
    for (size_t row = 0; row < frame->row_count && *bytes <= MAX_TEXT_BYTES; row++) {
        Cell cell = frame->headings[column].cells[row];
        g_autofree char *text = cell > CELL_UNWRITTEN ? cell_spelled(frame->pool, cell) : NULL;
        out->texts[row] = table_text(table, text);
        *bytes += cell > CELL_UNWRITTEN ? strlen(out->texts[row]) + TEXT_OVERHEAD : 0;
    }
    return *bytes <= MAX_TEXT_BYTES ||
           fault_set(fault, FAULT_TOO_LARGE,
                     "The table holds more than %d MiB of text. Leave out its text columns.",
                     MAX_TEXT_BYTES >> 20);
}

static char *source_unit(const Heading *heading)
{
    if (heading->meaning.unit)
        return g_strdup(heading->meaning.unit->symbol);
    return *heading->unit ? g_strdup(heading->unit) : heading_bracketed(heading->text);
}

/* Adds the column if it is mostly numbers. Else the table is as it was. */
static bool add_numbers(const Frame *frame, size_t column, char decimal, Table *table, Report *report)
{
    const Heading *heading = &frame->headings[column];
    Column *out = table_add(table, heading->name, COLUMN_NUMBER);
    size_t numbers = 0;
    Mentions strays = {0};
    if (!parse_column(frame, column, decimal, out->values, &numbers, &strays, report) || numbers == 0 ||
        numbers < strays.count) {
        table_remove(table, heading->name);
        return false;
    }
    blank_fillers(frame, heading, out->values, report);
    const double factor = factor_of(heading);
    for (size_t row = 0; factor != 1 && row < table->rows; row++)
        out->values[row] *= factor;
    out->source = g_strdup(heading->text);
    out->source_unit = source_unit(heading);
    out->unit = heading->meaning.unit ? NULL : g_strdup(out->source_unit);
    report_mentions(report, &strays, "In the column \"%.60s\", what is not a number was read as blank",
                    heading->text);
    return true;
}

/* Spreadsheets drop the blanks at the end of a line, but a cell that is lost further left looks the same. */
static void warn_of_short_rows(const Frame *frame, Report *report)
{
    size_t last = frame->columns;
    while (last > 0 && frame->headings[last - 1].content != HOLDS_NUMBER)
        last--;
    Mentions short_rows = {0};
    for (size_t row = 0; last > 0 && row < frame->row_count; row++)
        if (frame->headings[last - 1].cells[row] == CELL_UNWRITTEN)
            mentions_add(&short_rows, frame->rows[row].line, 0);
    report_mentions(report, &short_rows,
                    "There are fewer cells than headings, and the last ones were taken as blank");
}

Table *frame_values(const Frame *frame, const ReadOptions *options, Report *report)
{
    char decimal =
        options->decimal ? options->decimal : find_decimal(frame, options->decimal_if_ambiguous, report);
    if (!decimal)
        return NULL;
    report_dialect(report, "decimal", decimal == '.' ? "point" : "comma");

    g_autoptr(Table) table = table_new(frame->row_count);
    size_t text_bytes = 0;
    for (size_t column = 0; column < frame->columns; column++) {
        const Heading *heading = &frame->headings[column];
        if (g_str_equal(heading->name, "source_line") ||
            (options->measurements && g_str_equal(heading->name, "row")))
            continue;
        bool added = heading->content != HOLDS_NOTHING && add_numbers(frame, column, decimal, table, report);
        if (!added && *heading->text)
            json_array_append(report->ignored, json_array_get(report->headers, column));
        if (!added && !options->measurements && heading->content != HOLDS_NOTHING)
            copy_texts(frame, column, table, &text_bytes, report->fault);
        if (report->fault->kind != FAULT_NONE)
            return NULL;
    }
    warn_of_short_rows(frame, report);
    double *lines = table_add(table, "source_line", COLUMN_NUMBER)->values;
    for (size_t row = 0; row < frame->row_count; row++)
        lines[row] = (double)frame->rows[row].line;
    return g_steal_pointer(&table);
}
