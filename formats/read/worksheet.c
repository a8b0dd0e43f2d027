#include "formats/read/worksheet.h"

#include "formats/read/number.h"

/* A percentage is stored as a fraction, and a date as a count of days, which is no measurement. */
typedef enum { SHOWN_PLAIN, SHOWN_PERCENT, SHOWN_DATE } Shown;
/* A longer text is cut, as any number of cells may refer to it. */
enum { FORMAT_IDS = 1 << 12, LONGEST_CELL = 256 };

SharedParts shared_parts_new(GString *pool, Report *report)
{
    return (SharedParts){pool, report, g_array_new(FALSE, FALSE, sizeof(Cell)), g_byte_array_new()};
}

void shared_parts_clear(SharedParts *shared)
{
    g_array_unref(shared->strings);
    g_byte_array_unref(shared->styles);
}

static size_t whole_number(const char *text)
{
    return strtoul(text, NULL, 10);
}

/* A string's runs of text, less their phonetic guides. */
typedef struct {
    GString *text;
    bool in_guide;
} RichText;

static void runs_start(RichText *runs, const char *name)
{
    runs->in_guide |= g_str_equal(name, "rPh");
}

static void runs_end(RichText *runs, const char *name, const GString *text)
{
    if (g_str_equal(name, "rPh"))
        runs->in_guide = false;
    else if (g_str_equal(name, "t") && !runs->in_guide && runs->text->len < LONGEST_CELL)
        g_string_append_len(runs->text, text->str, (gssize)text->len);
}

static Cell runs_take(RichText *runs, GString *pool)
{
    /* Excel's escape for the carriage return in a cell of two lines. */
    g_string_replace(runs->text, "_x000D_", " ", 1);
    const char *end = NULL;
    g_utf8_validate_len(runs->text->str, MIN(runs->text->len, LONGEST_CELL), &end);
    Cell cell = cell_of_text(pool, runs->text->str, (size_t)(end - runs->text->str));
    g_string_truncate(runs->text, 0);
    return cell;
}

typedef struct {
    SharedParts *shared;
    RichText runs;
} StringReader;

static void on_string_start(void *data, const char *name, G_GNUC_UNUSED const char **attributes)
{
    runs_start(&((StringReader *)data)->runs, name);
}

static void on_string_end(void *data, const char *name, const GString *text)
{
    StringReader *reader = data;
    runs_end(&reader->runs, name, text);
    if (g_str_equal(name, "si")) {
        Cell cell = runs_take(&reader->runs, reader->shared->pool);
        g_array_append_val(reader->shared->strings, cell);
    }
}

bool shared_parts_read_strings(SharedParts *shared, Package *package, const char *path)
{
    g_autoptr(GString) text = g_string_new(NULL);
    StringReader reader = {shared, {.text = text}};
    return package_visit(package, path, (XmlVisitor){on_string_start, on_string_end, &reader});
}

/* What is quoted, escaped or bracketed in a format's code, such as 0.0 "Nm" or [Red], does not count. */
static Shown shown_by_code(const char *code)
{
    if (g_ascii_strncasecmp(code, "General", strlen("General")) == 0)
        return SHOWN_PLAIN;
    bool has_digits = false, has_date = false;
    for (const char *at = code; *at; at++) {
        if (*at == '"' || *at == '[')
            at = strchr(at + 1, *at == '"' ? '"' : ']');
        else if (strchr("\\_*", *at) && at[1])
            at++;
        else if (*at == '%')
            return SHOWN_PERCENT;
        else if (strchr("dmyhs", g_ascii_tolower(*at)))
            has_date |= !has_digits;
        else
            has_digits |= *at == '0' || *at == '#';
        if (!at)
            break;
    }
    return has_date ? SHOWN_DATE : SHOWN_PLAIN;
}

typedef struct {
    SharedParts *shared;
    uint8_t formats[FORMAT_IDS]; /* of Shown */
    bool in_cell_styles;
} StyleReader;

static void on_style_start(void *data, const char *name, const char **attributes)
{
    StyleReader *reader = data;
    size_t id = whole_number(xml_attribute(attributes, "numFmtId"));
    id = id < FORMAT_IDS ? id : 0;
    const char *code = xml_attribute(attributes, "formatCode");
    report_note(reader->shared->report, code);
    if (g_str_equal(name, "numFmt") && !reader->in_cell_styles)
        reader->formats[id] = shown_by_code(code);
    else if (g_str_equal(name, "xf") && reader->in_cell_styles)
        g_byte_array_append(reader->shared->styles, &reader->formats[id], 1);
    reader->in_cell_styles |= g_str_equal(name, "cellXfs");
}

bool shared_parts_read_styles(SharedParts *shared, Package *package, const char *path)
{
    /* The built-in formats, from ECMA-376 part 1, 18.8.30. */
    StyleReader reader = {.shared = shared, .formats = {[9] = SHOWN_PERCENT, [10] = SHOWN_PERCENT}};
    for (size_t id = 14; id <= 47; id++)
        reader.formats[id] = id <= 22 || id >= 45 ? SHOWN_DATE : SHOWN_PLAIN;
    return package_visit(package, path, (XmlVisitor){on_style_start, NULL, &reader});
}

typedef enum { STORED_NUMBER, STORED_SHARED, STORED_FLAG, STORED_TEXT } Stored;

typedef struct {
    const SharedParts *shared;
    Sheet *sheet;
    RichText runs;
    Cell date, unsaved; /* what stands for a date, and for a formula that was never calculated */
    size_t line, next_column;
    /* Of the open cell. */
    Stored stored;
    Shown shown;
    Cell content;
} CellReader;

/* Moves past the letters of a reference such as "AB12", and returns their column, from 1. */
static size_t take_column(const char **reference)
{
    size_t column = 0;
    for (; g_ascii_isupper(**reference) && column <= MAX_TABLE_COLUMNS; ++*reference)
        column = 26 * column + (size_t)(**reference - 'A' + 1);
    return column;
}

/* A number that is merged down a column, such as a load sweep's speed, stands in each of those rows. */
static void merge_down(Sheet *sheet, const char *range)
{
    const char *colon = strchr(range, ':'), *last = colon ? colon + 1 : "";
    size_t column = take_column(&range) - 1, top = whole_number(range), row = 0;
    if (!colon || take_column(&last) != column + 1)
        return;
    for (size_t end = sheet->row_count; row < end;) {
        size_t middle = (row + end) / 2;
        if (sheet->rows[middle].line < top)
            row = middle + 1;
        else
            end = middle;
    }
    Cell cell = row < sheet->row_count && sheet->rows[row].line == top ? sheet_cell(sheet, row, column) : 0;
    size_t bottom = whole_number(last);
    while (cell & CELL_NUMBER && ++row < sheet->row_count && sheet->rows[row].line <= bottom &&
           column < sheet->rows[row].width && !sheet_cell(sheet, row, column))
        sheet->cells[sheet->rows[row].first + column] = cell;
}

static void start_cell(CellReader *reader, const char **attributes)
{
    const char *reference = xml_attribute(attributes, "r");
    size_t column = take_column(&reference);
    reader->next_column = column > 0 ? column : reader->next_column + 1;
    const char *type = xml_attribute(attributes, "t");
    reader->stored = !*type || *type == 'n'   ? STORED_NUMBER
                     : g_str_equal(type, "s") ? STORED_SHARED
                     : *type == 'b'           ? STORED_FLAG
                                              : STORED_TEXT;
    const GByteArray *styles = reader->shared->styles;
    size_t style = whole_number(xml_attribute(attributes, "s"));
    reader->shown = style < styles->len ? styles->data[style] : SHOWN_PLAIN;
    reader->content = 0;
}

static void on_cell_start(void *data, const char *name, const char **attributes)
{
    CellReader *reader = data;
    if (g_str_equal(name, "c")) {
        start_cell(reader, attributes);
    } else if (g_str_equal(name, "row")) {
        size_t line = whole_number(xml_attribute(attributes, "r"));
        reader->line = line > 0 ? line : reader->line + 1;
        reader->next_column = 0;
    } else if (g_str_equal(name, "f") && reader->stored == STORED_NUMBER) {
        reader->content = reader->unsaved;
    } else if (g_str_equal(name, "mergeCell")) {
        merge_down(reader->sheet, xml_attribute(attributes, "ref"));
    } else {
        runs_start(&reader->runs, name);
    }
}

static Cell cell_of_value(const CellReader *reader, const GString *text)
{
    GString *pool = reader->shared->pool;
    double number = 0;
    if (reader->stored == STORED_SHARED) {
        const GArray *strings = reader->shared->strings;
        size_t index = whole_number(text->str);
        if (index < strings->len)
            return g_array_index(strings, Cell, index);
        fault_set(reader->sheet->fault, FAULT_UNREADABLE,
                  "The workbook lacks a text that its row %zu refers to. Save it again.", reader->line);
        return 0;
    }
    if (reader->stored == STORED_FLAG) {
        const char *flag = whole_number(text->str) ? "true" : "false";
        return cell_of_text(pool, flag, strlen(flag));
    }
    if (reader->stored == STORED_TEXT || !number_parse(text->str, '.', &number))
        return cell_of_text(pool, text->str, text->len);
    if (reader->shown == SHOWN_DATE)
        return reader->date;
    return cell_of_number(pool, reader->shown == SHOWN_PERCENT ? 100 * number : number);
}

static void on_cell_end(void *data, const char *name, const GString *text)
{
    CellReader *reader = data;
    if (g_str_equal(name, "v") && text->len > 0)
        reader->content = cell_of_value(reader, text);
    else if (g_str_equal(name, "c"))
        sheet_put(reader->sheet, reader->next_column - 1, reader->content);
    else if (g_str_equal(name, "row"))
        sheet_end_line(reader->sheet, reader->line, 0);
    else if (g_str_equal(name, "is"))
        reader->content = runs_take(&reader->runs, reader->shared->pool);
    else
        runs_end(&reader->runs, name, text);
}

bool worksheet_read(Package *package, const char *path, const SharedParts *shared, Sheet *sheet)
{
    static const char date[] = "(a date or time)", unsaved[] = "(a formula without a saved value)";
    g_autoptr(GString) text = g_string_new(NULL);
    CellReader reader = {.shared = shared, .sheet = sheet, .runs = {.text = text}};
    reader.date = cell_of_text(shared->pool, date, strlen(date));
    reader.unsaved = cell_of_text(shared->pool, unsaved, strlen(unsaved));
    return package_visit(package, path, (XmlVisitor){on_cell_start, on_cell_end, &reader});
}
