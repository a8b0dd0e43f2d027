#include "formats/read/values.h"

#include "formats/read/number.h"

#include <math.h>

/* What the text columns of one table may take. */
enum { MAX_TEXT_BYTES = 128 << 20 };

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
            if (heading->content != HOLDS_NUMBER || heading->verbatim || heading->needed != (pass == 0))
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

static bool refuse_cell(const Frame *frame, size_t row, const Heading *heading, char decimal, Report *report)
{
    size_t line = frame->rows[row].line;
    g_autofree char *text = cell_spelled(frame->pool, heading->cells[row]);
    if (!isnan(number_of_clock(text)))
        return report_refuse_row(
            report, row, line, heading->text,
            "\"%.40s\" in the column \"%.60s\" is a date or a time, not a number. Correct it, or its format.",
            text, heading->text);
    if (number_is_possible(text))
        return report_refuse_row(
            report, row, line, heading->text,
            "\"%.40s\" in the column \"%.60s\" does not fit the decimal %s that the file is "
            "read with. Write all numbers alike, or set decimal=%s.",
            text, heading->text, decimal == '.' ? "point" : "comma", decimal == '.' ? "comma" : "point");
    return report_refuse_row(
        report, row, line, heading->text,
        "\"%.40s\" in the column \"%.60s\" is not a finite number. Correct it, or leave it blank.", text,
        heading->text);
}

/* "35 %" is 35, but not in a column of another unit. */
static bool parse_cell(const Frame *frame, const Heading *heading, Cell cell, char decimal, double *number)
{
    if (!(cell & CELL_PERCENT) && cell_parse(frame->pool, cell, decimal, number))
        return true;
    return (!heading->meaning.unit || g_str_equal(heading->meaning.unit->symbol, "%")) &&
           (cell_parse(frame->pool, cell, decimal, number) ||
            number_parse_percentage(cell_text(frame->pool, cell), decimal, number));
}

static double factor_of(const Heading *heading)
{
    return heading->meaning.unit ? heading->meaning.unit->factor : 1;
}

/* What benches write for a reading that they lack. In a list, 999 is a speed or a BSFC like any other. */
static bool is_filler(const Heading *heading, double number)
{
    return number == -999 || number == -9999 || number == -99999 || number == 99999 || number == 1e10 ||
           (heading->in_matrix && (number == 999 || number == 9999));
}

/* What is no value, whatever the others are: all bits set in a speed or a fuel rate of SAE J1939, and the
 * BSFC of zero that fills a matrix above full load. */
static bool means_no_value(const Heading *heading, double number)
{
    QuantityId id = heading->meaning.quantity;
    return (number == 8191.875 && id == QUANTITY_SPEED) ||
           (number == 3276.75 && id != QUANTITY_BSFC && quantities[id].family == FAMILY_FUEL &&
            heading->meaning.unit != quantities[QUANTITY_FUEL].units) ||
           (number == 0 && heading->in_matrix && id == QUANTITY_BSFC);
}

/* Fillers become blanks, unless the column's other values come near them. */
static void blank_fillers(const Frame *frame, const Heading *heading, double *values, Report *report)
{
    double largest = 0, example = 0;
    size_t suspects = 0, nines = 0;
    for (size_t row = 0; row < frame->row_count; row++) {
        double value = values[row];
        if (!(fabs(value) > largest) && !heading->in_matrix)
            continue;
        if (is_filler(heading, value) || means_no_value(heading, value)) {
            suspects++;
            nines += value == 999 || value == 9999;
        } else if (fabs(value) > largest && !isinf(value)) {
            largest = fabs(value);
        }
    }
    Mentions fillers = {0};
    for (size_t row = 0; suspects > 0 && row < frame->row_count; row++) {
        double value = values[row];
        bool lone = nines == 1 && (value == 999 || value == 9999);
        if (means_no_value(heading, value) ||
            (is_filler(heading, value) && !lone && largest > 0 && fabs(value) > 2 * largest)) {
            mentions_add(&fillers, frame->rows[row].line, 0);
            example = value;
            values[row] = NAN;
        }
    }
    report_mentions(report, &fillers, "In the column \"%.60s\", a filler such as %.11g was read as blank",
                    heading->text, example);
}

/* Counts the numbers, and mentions the cells that hold something else. */
static bool parse_column(const Frame *frame, const Heading *heading, char decimal, double *values,
                         size_t *numbers, Mentions *strays, Report *report)
{
    double factor = factor_of(heading);
    for (size_t row = 0; row < frame->row_count; row++) {
        Cell cell = heading->cells[row];
        const char *text = cell_text(frame->pool, cell);
        double number = 0;
        if (parse_cell(frame, heading, cell, decimal, &number) && isfinite(number * factor)) {
            values[row] = number;
            ++*numbers;
        } else if (!report->of_json && number_is_nan(text)) {
            continue;
        } else if (heading->needed && heading->meaning.quantity == QUANTITY_BSFC &&
                   number_is_not_finite(text)) {
            /* Right for a row without load, and refused later in any other. */
            values[row] = INFINITY;
        } else if (heading->needed && cell == CELL_UNWRITTEN) {
            return report_refuse_row(
                report, row, frame->rows[row].line, heading->text,
                "it ends before the column \"%.60s\". Give every row all its cells, even blank ones.",
                heading->text);
        } else if (cell & CELL_NUMBER || !number_is_absent(text)) {
            if (heading->needed)
                return refuse_cell(frame, row, heading, decimal, report);
            if (!number_is_not_finite(text))
                mentions_add(strays, frame->rows[row].line, 0);
        }
    }
    return true;
}

static Column *add_column(Table *table, const Heading *heading, ColumnType type)
{
    Column *column = table_add(table, heading->name, type);
    column->source = g_strdup(heading->text);
    column->stated = heading->meaning.claim == CLAIM_STATED;
    return column;
}

/* Labels come in runs, which share one copy. */
static bool add_texts(const Frame *frame, const Heading *heading, Table *table, size_t *bytes, Fault *fault)
{
    const char **texts = add_column(table, heading, COLUMN_TEXT)->texts;
    for (size_t row = 0; row < frame->row_count && *bytes <= MAX_TEXT_BYTES; row++) {
        Cell cell = heading->cells[row];
        if (cell <= CELL_UNWRITTEN)
            continue;
        g_autofree char *spelled = cell & CELL_NUMBER ? cell_spelled(frame->pool, cell) : NULL;
        const char *text = spelled ? spelled : cell_text(frame->pool, cell);
        bool again = row > 0 && texts[row - 1] && g_str_equal(text, texts[row - 1]);
        texts[row] = again ? texts[row - 1] : table_text(table, text);
        *bytes += strlen(text) + 1;
    }
    return *bytes <= MAX_TEXT_BYTES ||
           fault_set(fault, FAULT_TOO_LARGE,
                     "The table holds more than %d MiB of text. Leave out its text columns.",
                     MAX_TEXT_BYTES >> 20);
}

/* The column of dates or times of day that is stated to be the time, or else the first that moves on. */
static const Column *find_clock(const Table *table)
{
    const Column *named = table_find(table, quantities[QUANTITY_TIME].name);
    for (size_t i = 0; i < table->columns->len && table->rows > 1; i++) {
        const Column *column = table_column(table, i);
        const char *first = column->texts ? column->texts[0] : NULL,
                   *last = first ? column->texts[table->rows - 1] : NULL;
        if ((!named || column == named) && last && (strchr(first, ':') || strchr(last, ':')) &&
            fabs(number_of_clock(last) - number_of_clock(first)) > 0)
            return column;
    }
    return NULL;
}

/* A trace may have a clock in place of seconds. One without dates may pass midnight. */
static void add_elapsed_time(Table *table)
{
    const double day_s = 86400;
    const Column *clock = find_clock(table);
    if (!clock)
        return;
    bool replaces = g_str_equal(clock->name, quantities[QUANTITY_TIME].name);
    Column *time = table_add(table, quantities[QUANTITY_TIME].name, COLUMN_NUMBER);
    time->source = g_strdup(clock->source);
    double start = number_of_clock(clock->texts[0]);
    for (size_t row = 0; row < table->rows; row++) {
        double now = clock->texts[row] ? number_of_clock(clock->texts[row]) : NAN;
        if (row > 0 && now < day_s && now - start < time->values[row - 1] - day_s / 2)
            start -= day_s;
        time->values[row] = now - start;
    }
    if (replaces)
        table_remove(table, time->name);
}

static char *source_unit(const Heading *heading)
{
    if (heading->meaning.unit)
        return g_strdup(heading->meaning.unit->symbol);
    return *heading->unit ? g_strdup(heading->unit) : heading_bracketed(heading->text);
}

/* Adds the column if it is mostly numbers. Else the table is as it was. */
static bool add_numbers(const Frame *frame, const Heading *heading, char decimal, Table *table,
                        Report *report)
{
    if (heading->content != HOLDS_NUMBER && !heading->needed)
        return false;
    Column *out = add_column(table, heading, COLUMN_NUMBER);
    size_t numbers = 0;
    Mentions strays = {0};
    if (!parse_column(frame, heading, decimal, out->values, &numbers, &strays, report) || numbers == 0 ||
        numbers < strays.count) {
        table_remove(table, heading->name);
        return false;
    }
    blank_fillers(frame, heading, out->values, report);
    const double factor = factor_of(heading);
    for (size_t row = 0; factor != 1 && row < table->rows; row++)
        out->values[row] *= factor;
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
        bool filled = heading->content != HOLDS_NOTHING;
        bool added = filled && !heading->verbatim && add_numbers(frame, heading, decimal, table, report);
        if (!added && *heading->text && !heading->is_label)
            json_array_append(report->ignored, json_array_get(report->headers, column));
        bool is_text = options->measurements ? filled && !heading->meaning.quantity
                                             : filled || (heading->verbatim && *heading->text);
        if (!added && is_text)
            add_texts(frame, heading, table, &text_bytes, report->fault);
        if (report->fault->kind != FAULT_NONE)
            return NULL;
    }
    warn_of_short_rows(frame, report);
    if (!options->measurements && !options->verbatim)
        add_elapsed_time(table);
    double *lines = table_add(table, "source_line", COLUMN_NUMBER)->values;
    for (size_t row = 0; row < frame->row_count; row++)
        lines[row] = (double)frame->rows[row].line;
    return g_steal_pointer(&table);
}
