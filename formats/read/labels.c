#include "formats/read/labels.h"

#include "formats/read/number.h"

#include <assert.h>

/* A title has at most a name, a value and a unit; above a header may stand a fuel, a speed and a row of
 * units. */
enum { MAX_TITLE_CELLS = 3, TITLE_ROWS = 3 };

/* A label in pieces, such as "n = ", "1500" and "rpm", or "Fuel: " and "B100". */
typedef struct {
    char *name, *value, *unit;
} LabelParts;

static void parts_clear(LabelParts *parts)
{
    g_free(parts->name);
    g_free(parts->value);
    g_free(parts->unit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelParts, parts_clear)

static char *trimmed(const char *text, size_t length)
{
    return g_strstrip(g_strdelimit(g_strndup(text, length), ":=@()[]", ' '));
}

/* The last number that starts a word, as in "1500rpm" but not in "B100" or "1/min"; NULL if there is none. */
static const char *find_number(const char *text, size_t *length)
{
    const char *found = NULL;
    for (const char *at = text; *at; at++) {
        if (at > text && !strchr(" :=@(", at[-1]))
            continue;
        size_t sign = *at == '-', size = sign + strspn(at + sign, G_CSET_DIGITS ".,");
        g_autofree char *digits = size > sign ? g_strndup(at, size) : NULL;
        if (digits && number_is_possible(digits) && (!at[size] || !strchr("/-:", at[size]))) {
            found = at;
            *length = size;
        }
    }
    return found;
}

static LabelParts parts_of(const char *text)
{
    size_t length = 0;
    const char *number = find_number(text, &length), *colon = strpbrk(text, ":=");
    if (number)
        return (LabelParts){trimmed(text, (size_t)(number - text)), g_strndup(number, length),
                            trimmed(number + length, strlen(number + length))};
    return (LabelParts){trimmed(text, colon ? (size_t)(colon - text) : 0),
                        g_strstrip(g_strdup(colon ? colon + 1 : text)), g_strdup("")};
}

/* The filled cells of part of a row, as one new text; NULL if there are none, or too many for a title. */
static char *title_text(const Sheet *sheet, size_t row, size_t left, size_t right)
{
    g_autoptr(GString) title = g_string_new(NULL);
    size_t cells = 0;
    for (size_t column = left; column < MIN(right, sheet->rows[row].width); column++) {
        if (sheet_content(sheet, row, column) == HOLDS_NOTHING)
            continue;
        if (++cells > MAX_TITLE_CELLS ||
            (cells == 2 && !g_str_has_suffix(title->str, ":") && !g_str_has_suffix(title->str, "=")))
            return NULL;
        g_autofree char *text = layout_heading(sheet, row, column);
        g_string_append(g_string_append(title, cells > 1 ? " " : ""), text);
    }
    return cells > 0 ? g_strdup(title->str) : NULL;
}

bool labels_is_title(const Sheet *sheet, size_t row)
{
    g_autofree char *text = title_text(sheet, row, 0, MAX_TABLE_COLUMNS);
    return text && sheet_count(sheet, row, HOLDS_WORDS) > 0 && sheet_count(sheet, row, HOLDS_NUMBER) <= 1;
}

static void take(RowLabels *labels, GString *pool, const char *text)
{
    size_t length = 0;
    *(find_number(text, &length) ? &labels->value : &labels->words) = cell_of_text(pool, text, strlen(text));
}

void labels_take(RowLabels *labels, const Sheet *sheet, size_t row)
{
    g_autofree char *text = title_text(sheet, row, 0, MAX_TABLE_COLUMNS);
    take(labels, sheet->pool, text);
}

RowLabels labels_above(const Sheet *sheet, size_t header, size_t left, size_t right)
{
    RowLabels labels = {0};
    for (size_t row = header - MIN(header, TITLE_ROWS); header != NO_ROW && row < header; row++) {
        g_autofree char *text = title_text(sheet, row, left, right);
        /* "Torque [Nm]" names an edge of a matrix, or its cells. */
        if (text && !heading_meaning(text, "").unit)
            take(&labels, sheet->pool, text);
    }
    return labels;
}

/* The labels of one kind, taken apart, with a cell for each row. */
typedef struct {
    Cell *whole, *names, *values;
    LabelParts first;
    bool differ, one_name, one_unit;
} LabelColumn;

static void label_column_clear(LabelColumn *column)
{
    g_free(column->whole);
    g_free(column->names);
    g_free(column->values);
    parts_clear(&column->first);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelColumn, label_column_clear)

static Cell label_of(const Frame *frame, size_t row, bool numbered)
{
    return numbered ? frame->rows[row].labels.value : frame->rows[row].labels.words;
}

static LabelColumn label_column(const Frame *frame, bool numbered)
{
    LabelColumn column = {.one_name = true, .one_unit = true};
    for (size_t row = 1; row < frame->row_count && !column.differ; row++)
        column.differ =
            !cell_equal(frame->pool, label_of(frame, row, numbered), label_of(frame, row - 1, numbered));
    if (!column.differ)
        return column;
    column.whole = g_new(Cell, frame->row_count);
    column.names = g_new(Cell, frame->row_count);
    column.values = g_new(Cell, frame->row_count);
    Cell name = 0, value = 0;
    for (size_t row = 0; row < frame->row_count; row++) {
        Cell label = column.whole[row] = label_of(frame, row, numbered);
        if (label && (row == 0 || label != column.whole[row - 1])) {
            g_auto(LabelParts) parts = parts_of(cell_text(frame->pool, label));
            if (!column.first.name)
                column.first = parts_of(cell_text(frame->pool, label));
            column.one_name &= g_str_equal(parts.name, column.first.name);
            column.one_unit &= g_str_equal(parts.unit, column.first.unit);
            name = cell_of_text(frame->pool, parts.name, strlen(parts.name));
            value = cell_of_text(frame->pool, parts.value, strlen(parts.value));
        }
        column.names[row] = label ? name : 0;
        column.values[row] = label ? value : 0;
    }
    assert(column.first.name);
    return column;
}

static void add_column(Frame *frame, const char *text, const Cell *cells, Report *report)
{
    Heading *heading = frame_add(frame, text);
    heading->is_label = true;
    memcpy(heading->cells, cells, frame->row_count * sizeof(Cell));
    report_warn(report, "The titles of the file's blocks were read as the column \"%.60s\".", text);
}

/* A few labels are enough to tell what all are. */
static size_t find_label(const Frame *frame, const Cell *cells, bool (*fits)(const char *))
{
    enum { EXAMINED = 20 };
    for (size_t row = 0, seen = 0; row < frame->row_count && seen < EXAMINED; row++) {
        if (row > 0 && cells[row] == cells[row - 1])
            continue;
        if (fits(cell_text(frame->pool, cells[row])))
            return row;
        seen++;
    }
    return NO_ROW;
}

static bool names_fuel(const char *label)
{
    return heading_is_one_of(label, "fuel kraftstoff carburant") || heading_is_one_of(label, fuel_names);
}

static bool names_speed(const char *label)
{
    return heading_mentions(label, QUANTITY_SPEED) || heading_last_unit_within(label, QUANTITY_SPEED);
}

/* Rows above the first title need a label too, so that they can be chosen. */
static void add_words(Frame *frame, const char *name, Cell *cells, Report *report)
{
    Cell untitled = cell_of_text(frame->pool, "untitled", strlen("untitled"));
    for (size_t row = 0; row < frame->row_count; row++)
        cells[row] = cells[row] ? cells[row] : untitled;
    size_t speed = find_label(frame, cells, names_speed);
    if (speed != NO_ROW)
        frame->speed_subtitle = frame->rows[speed].line;
    bool of_fuels = *name ? names_fuel(name) : find_label(frame, cells, names_fuel) != NO_ROW;
    add_column(frame, of_fuels ? "Fuel type" : *name ? name : BARE_LABEL, cells, report);
}

static bool has_quantity(const Frame *frame, QuantityId id, const ReadOptions *options)
{
    for (const Heading *heading = frame->headings; heading < frame->headings + frame->columns; heading++)
        if (layout_quantity(heading->text, heading->unit, options) == id)
            return true;
    return false;
}

static void add_values(Frame *frame, LabelColumn *labels, const ReadOptions *options, Report *report)
{
    const char *name = labels->one_name ? labels->first.name : "", *unit = labels->first.unit;
    g_autofree char *text =
        *name && *unit ? g_strdup_printf("%s [%s]", name, unit) : g_strconcat(name, unit, NULL);
    QuantityId id = heading_meaning(text, "").quantity;
    /* "Run 2" is a name, where "Spark 12 deg" is a value. */
    if (!labels->one_unit || (!*unit && !id && (*name || !labels->one_name))) {
        add_words(frame, "", labels->whole, report);
        return;
    }
    /* Nominal speeds beside the measured ones add nothing. */
    if (id && has_quantity(frame, id, options))
        report_warn(report, "The titles of the file's blocks were left out, as the %s has a column.",
                    quantities[id].noun);
    else
        add_column(frame, *text ? text : BARE_LABEL, labels->values, report);
    if (!labels->one_name)
        add_words(frame, "", labels->names, report);
}

void labels_add_columns(Frame *frame, const ReadOptions *options, Report *report)
{
    g_auto(LabelColumn) values = label_column(frame, true);
    if (values.differ)
        add_values(frame, &values, options, report);
    g_auto(LabelColumn) words = label_column(frame, false);
    if (words.differ)
        add_words(frame, words.one_name ? words.first.name : "", words.one_name ? words.values : words.whole,
                  report);
}
