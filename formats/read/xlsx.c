#include "formats/read/xlsx.h"

#include "base/memory.h"
#include "formats/read/number.h"

#include <math.h>

/* A percentage is stored as a fraction, and a date as a count of days, which is no measurement. */
typedef enum { SHOWN_PLAIN, SHOWN_PERCENT, SHOWN_DATE } Shown;

enum {
    FORMAT_IDS = 1 << 12, /* Excel has room for 250 formats, from the id 164 on */
    LONGEST_CELL = 256,   /* a longer text is cut, as any number of cells may refer to it */
    LONGEST_NAME = 200,   /* of a sheet; Excel allows 31 characters */
};

static size_t whole_number(const char *text)
{
    return strtoul(text, NULL, 10);
}

static bool is_set(const char **attributes, const char *name)
{
    const char *value = xml_attribute(attributes, name);
    return g_str_equal(value, "1") || g_str_equal(value, "true");
}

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

static void on_string_start(void *data, const char *name, G_GNUC_UNUSED const char **attributes)
{
    runs_start(&((Workbook *)data)->runs, name);
}

static void on_string_end(void *data, const char *name, const GString *text)
{
    Workbook *book = data;
    runs_end(&book->runs, name, text);
    if (g_str_equal(name, "si")) {
        Cell cell = runs_take(&book->runs, book->pool);
        g_array_append_val(book->strings, cell);
        if (!memory_charge(sizeof cell + strlen(cell_text(book->pool, cell))))
            fault_no_memory(book->report->fault);
    }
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
    Workbook *book;
    uint8_t formats[FORMAT_IDS]; /* of Shown */
    bool in_cell_styles;
} StyleReader;

static void on_style_start(void *data, const char *name, const char **attributes)
{
    StyleReader *reader = data;
    size_t id = whole_number(xml_attribute(attributes, "numFmtId"));
    const char *code = xml_attribute(attributes, "formatCode");
    report_note(reader->book->report, code);
    if (g_str_equal(name, "numFmt") && !reader->in_cell_styles && id < FORMAT_IDS)
        reader->formats[id] = shown_by_code(code);
    else if (g_str_equal(name, "xf") && reader->in_cell_styles)
        g_byte_array_append(reader->book->styles, &reader->formats[id < FORMAT_IDS ? id : 0], 1);
    reader->in_cell_styles |= g_str_equal(name, "cellXfs");
}

/* Western, East Asian, of durations, East Asian again, and Thai. */
static bool is_built_in_date(size_t id)
{
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
           (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
}

static bool read_styles(Workbook *book)
{
    /* The built-in formats, from ECMA-376 part 1, 18.8.30. */
    StyleReader reader = {.book = book, .formats = {[9] = SHOWN_PERCENT, [10] = SHOWN_PERCENT}};
    for (size_t id = 14; id <= 81; id++)
        reader.formats[id] = is_built_in_date(id) ? SHOWN_DATE : SHOWN_PLAIN;
    return package_visit(book->package, book->styles_path, (XmlVisitor){on_style_start, NULL, &reader});
}

typedef enum { STORED_NUMBER, STORED_SHARED, STORED_FLAG, STORED_TEXT } Stored;

typedef struct {
    Workbook *book;
    Sheet *sheet;
    Cell unsaved; /* what stands for a formula that was never calculated */
    bool hidden;  /* the open row */
    size_t line, next_column;
    /* Of the open cell. */
    size_t column;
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
    reader->column = column > 0 ? column - 1 : reader->next_column;
    reader->next_column = reader->column + 1;
    const char *type = xml_attribute(attributes, "t");
    reader->stored = !*type || *type == 'n'   ? STORED_NUMBER
                     : g_str_equal(type, "s") ? STORED_SHARED
                     : *type == 'b'           ? STORED_FLAG
                                              : STORED_TEXT;
    const GByteArray *styles = reader->book->styles;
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
        reader->hidden = is_set(attributes, "hidden");
    } else if (g_str_equal(name, "col") && is_set(attributes, "hidden")) {
        size_t first = whole_number(xml_attribute(attributes, "min")),
               last = whole_number(xml_attribute(attributes, "max"));
        for (size_t column = MAX(first, 1); column <= MIN(last, MAX_TABLE_COLUMNS); column++)
            reader->sheet->hidden_columns[column - 1] = true;
    } else if (g_str_equal(name, "f") && reader->stored == STORED_NUMBER) {
        reader->content = reader->unsaved;
    } else if (g_str_equal(name, "mergeCell")) {
        merge_down(reader->sheet, xml_attribute(attributes, "ref"));
    } else {
        runs_start(&reader->book->runs, name);
    }
}

/* As ISO 8601 writes it, to the millisecond that Excel keeps. Under a year, it is a time or a duration. */
static Cell cell_of_days(const Workbook *book, double days)
{
    enum { DAY_MS = 86400000, LAST_DAY = 2957003 /* in the year 9999 */ };
    enum { JULIAN_1900 = 693594, JULIAN_1904 = 695056 }; /* day 0, as GLib counts */
    int64_t ms = llround(CLAMP(days, 0, LAST_DAY) * DAY_MS);
    g_autoptr(GString) text = g_string_new(NULL);
    if (days >= 366) {
        GDate date = {0};
        g_date_set_julian(&date, (guint32)(ms / DAY_MS + (book->from_1904 ? JULIAN_1904 : JULIAN_1900)));
        g_string_printf(text, "%04d-%02d-%02d ", g_date_get_year(&date), g_date_get_month(&date),
                        g_date_get_day(&date));
        ms %= DAY_MS;
    }
    if (ms > 0 || days < 366)
        g_string_append_printf(text, "%02d:%02d:%02d", (int)(ms / 3600000), (int)(ms / 60000 % 60),
                               (int)(ms / 1000 % 60));
    if (ms % 1000 > 0)
        g_string_append_printf(text, ".%03d", (int)(ms % 1000));
    return cell_of_text(book->pool, text->str, text->len);
}

static Cell cell_of_value(const CellReader *reader, const GString *text)
{
    GString *pool = reader->book->pool;
    double number = 0;
    if (reader->stored == STORED_SHARED) {
        const GArray *strings = reader->book->strings;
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
        return cell_of_days(reader->book, number);
    return reader->shown == SHOWN_PERCENT && isfinite(100 * number)
               ? cell_of_number(pool, 100 * number) | CELL_PERCENT
               : cell_of_number(pool, number);
}

static void end_row(const CellReader *reader)
{
    Sheet *sheet = reader->sheet;
    size_t row = sheet->row_count;
    sheet_end_line(sheet, reader->line, 0);
    if (row < sheet->row_count)
        sheet->rows[row].hidden = reader->hidden;
}

static void on_cell_end(void *data, const char *name, const GString *text)
{
    CellReader *reader = data;
    if (g_str_equal(name, "v") && text->len > 0)
        reader->content = cell_of_value(reader, text);
    else if (g_str_equal(name, "c"))
        sheet_put(reader->sheet, reader->column, reader->content);
    else if (g_str_equal(name, "row"))
        end_row(reader);
    else if (g_str_equal(name, "is"))
        reader->content = runs_take(&reader->book->runs, reader->book->pool);
    else
        runs_end(&reader->book->runs, name, text);
}

bool workbook_read_sheet(Workbook *book, const Tab *tab, Sheet *sheet)
{
    static const char unsaved[] = "(a formula without a saved value)";
    CellReader reader = {.book = book, .sheet = sheet};
    reader.unsaved = cell_of_text(book->pool, unsaved, strlen(unsaved));
    return package_visit(book->package, tab->path, (XmlVisitor){on_cell_start, on_cell_end, &reader});
}

static void on_tab(void *data, const char *name, const char **attributes)
{
    Workbook *book = data;
    book->from_1904 |= is_set(attributes, "date1904");
    if (!g_str_equal(name, "sheet"))
        return;
    if (book->count == MAX_SHEETS) {
        fault_set(book->report->fault, FAULT_UNUSABLE,
                  "The workbook has more than %d sheets. Save the table on its own.", MAX_SHEETS);
        return;
    }
    const char *title = xml_attribute(attributes, "name"), *state = xml_attribute(attributes, "state");
    book->tabs[book->count++] = (Tab){
        .name = g_utf8_make_valid(title, (gssize)strnlen(title, LONGEST_NAME)),
        .id = g_strndup(xml_attribute(attributes, "id"), LONGEST_NAME),
        .hidden = *state && !g_str_equal(state, "visible"),
    };
}

static void on_relationship(void *data, G_GNUC_UNUSED const char *name, const char **attributes)
{
    Workbook *book = data;
    const char *type = xml_attribute(attributes, "Type"), *target = xml_attribute(attributes, "Target");
    char **path = NULL;
    if (g_str_has_suffix(type, "/officeDocument"))
        path = &book->path;
    else if (g_str_has_suffix(type, "/sharedStrings"))
        path = &book->strings_path;
    else if (g_str_has_suffix(type, "/styles"))
        path = &book->styles_path;
    else if (g_str_has_suffix(type, "/worksheet"))
        for (size_t i = 0; i < book->count && !path; i++)
            path =
                g_str_equal(book->tabs[i].id, xml_attribute(attributes, "Id")) ? &book->tabs[i].path : NULL;
    if (path && !*path) {
        g_autofree char *folder = g_path_get_dirname(book->path ? book->path : "/");
        *path = g_canonicalize_filename(target, folder);
    }
}

static bool read_contents(Workbook *book)
{
    const XmlVisitor relationships = {on_relationship, NULL, book};
    if (!package_has(book->package, "/_rels/.rels"))
        book->path = g_strdup("/xl/workbook.xml"); /* where Excel puts it */
    else if (!package_visit(book->package, "/_rels/.rels", relationships))
        return false;
    if (!book->path)
        return fault_set(book->report->fault, FAULT_UNREADABLE,
                         "The ZIP archive holds no workbook. Send XLSX or CSV.");
    g_autofree char *folder = g_path_get_dirname(book->path), *name = g_path_get_basename(book->path);
    g_autofree char *file = g_strconcat(name, ".rels", NULL),
                    *related = g_build_filename(folder, "_rels", file, NULL);
    if (!package_visit(book->package, book->path, (XmlVisitor){on_tab, NULL, book}))
        return false;
    return package_visit(book->package, related, relationships) &&
           (!book->strings_path || package_visit(book->package, book->strings_path,
                                                 (XmlVisitor){on_string_start, on_string_end, book})) &&
           (!book->styles_path || read_styles(book));
}

bool workbook_open(Workbook *book, const char *bytes, size_t size, GString *pool, Report *report)
{
    *book = (Workbook){.package = package_open(bytes, size, report->fault),
                       .pool = pool,
                       .report = report,
                       .strings = g_array_new(FALSE, FALSE, sizeof(Cell)),
                       .styles = g_byte_array_new(),
                       .runs.text = g_string_new(NULL)};
    return book->package && read_contents(book);
}

void workbook_clear(Workbook *book)
{
    for (Tab *tab = book->tabs; tab < book->tabs + book->count; tab++) {
        g_free(tab->name);
        g_free(tab->id);
        g_free(tab->path);
    }
    g_clear_pointer(&book->package, package_close);
    g_free(book->path);
    g_free(book->strings_path);
    g_free(book->styles_path);
    g_array_unref(book->strings);
    g_byte_array_unref(book->styles);
    g_string_free(book->runs.text, TRUE);
}
