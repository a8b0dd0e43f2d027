/* A workbook: the matrix under a colour scale, the measured points, and the model's facts. Users' text only
 * ever goes into string cells, which a spreadsheet does not evaluate. */
#include "formats/write/export.h"

#include "formats/write/json.h"

#include <math.h>
#include <pthread.h>
#include <xlsxwriter.h>

enum {
    MAX_POINT_CELLS = 100000,
    NAME_WIDTH = 18,
    CORNER_WIDTH = 36,
    /* Pale steps of a blue-to-red scale that colour-blind readers can tell apart. */
    COLOR_LOW = 0x74ADD1,
    COLOR_MIDDLE = 0xFFFFBF,
    COLOR_HIGH = 0xF46D43,
};
/* Light loads' BSFC runs away, and would leave the rest of the map one colour. */
static const double HIGHEST_PERCENTILE = 90;
/* The time of making would change the bytes, and so the ETag: 2000-01-01 stands in. */
static const time_t CREATED = 946684800;

typedef struct {
    lxw_workbook *workbook;
    lxw_format *heading, *breakpoint, *valid, *invalid;
} Book;

static void add_formats(Book *book)
{
    book->heading = workbook_add_format(book->workbook);
    book->breakpoint = workbook_add_format(book->workbook);
    book->valid = workbook_add_format(book->workbook);
    book->invalid = workbook_add_format(book->workbook);
    format_set_bold(book->heading);
    format_set_bold(book->breakpoint);
    format_set_italic(book->invalid);
    format_set_num_format(book->breakpoint, "0.0#");
    format_set_num_format(book->valid, "0.0#");
    format_set_num_format(book->invalid, "0.0#");
}

static void put_number(lxw_worksheet *sheet, size_t row, size_t column, double value, lxw_format *format)
{
    if (isfinite(value))
        worksheet_write_number(sheet, (lxw_row_t)row, (lxw_col_t)column, value, format);
}

static void add_matrix(const Book *book, const Map *map)
{
    const Grid *grid = map->grid;
    const Column *layer = map->shown[0];
    lxw_worksheet *sheet = workbook_add_worksheet(book->workbook, "Map");
    g_autofree char *corner = export_corner(grid, layer);
    worksheet_set_column(sheet, 0, 0, CORNER_WIDTH, NULL);
    worksheet_freeze_panes(sheet, 1, 1);
    worksheet_write_string(sheet, 0, 0, corner, book->heading);
    for (size_t x = 0; x < grid->x.count; x++)
        put_number(sheet, 0, 1 + x, grid->x.values[x], book->breakpoint);
    for (size_t y = 0, cell = 0; y < grid->y.count; y++) {
        put_number(sheet, 1 + y, 0, grid->y.values[y], book->breakpoint);
        for (size_t x = 0; x < grid->x.count; x++, cell++)
            put_number(sheet, 1 + y, 1 + x, layer->values[cell],
                       map->valid[cell] != 0 ? book->valid : book->invalid);
    }
    lxw_conditional_format scale = {.type = LXW_CONDITIONAL_3_COLOR_SCALE,
                                    .min_color = COLOR_LOW,
                                    .mid_color = COLOR_MIDDLE,
                                    .max_color = COLOR_HIGH,
                                    .max_rule_type = LXW_CONDITIONAL_RULE_TYPE_PERCENTILE,
                                    .max_value = HIGHEST_PERCENTILE};
    worksheet_conditional_format_range(sheet, 1, 1, (lxw_row_t)grid->y.count, (lxw_col_t)grid->x.count,
                                       &scale);
}

static size_t points_shown(const Table *points)
{
    return MIN(points->rows, MAX_POINT_CELLS / MAX(points->columns->len, 1));
}

static void add_points(const Book *book, const Table *points)
{
    lxw_worksheet *sheet = workbook_add_worksheet(book->workbook, "Points");
    lxw_col_t columns = (lxw_col_t)points->columns->len;
    worksheet_set_column(sheet, 0, columns - 1, NAME_WIDTH, NULL);
    worksheet_freeze_panes(sheet, 1, 0);
    for (lxw_col_t index = 0; index < columns; index++)
        worksheet_write_string(sheet, 0, index, table_column(points, index)->name, book->heading);
    for (lxw_row_t row = 0; row < points_shown(points); row++) {
        for (lxw_col_t index = 0; index < columns; index++) {
            const Column *column = table_column(points, index);
            if (column->values)
                put_number(sheet, 1 + row, index, column->values[row], NULL);
            else if (column->texts[row])
                worksheet_write_string(sheet, 1 + row, index, column->texts[row], NULL);
        }
    }
}

typedef struct {
    lxw_worksheet *sheet;
    lxw_format *heading;
    lxw_row_t row;
} FactSheet;

/* A row for each value, under its path in the document. */
static void add_fact(FactSheet *facts, const char *name, json_t *value)
{
    if (json_is_object(value)) {
        const char *key;
        json_t *member;
        json_object_foreach(value, key, member)
        {
            g_autofree char *path = *name ? g_strconcat(name, ".", key, NULL) : g_strdup(key);
            add_fact(facts, path, member);
        }
    } else if (!json_is_null(value)) {
        worksheet_write_string(facts->sheet, facts->row, 0, name, facts->heading);
        g_autoptr(GString) text = g_string_new(json_string_value(value));
        if (!json_is_string(value))
            json_append(text, value);
        if (json_is_number(value))
            put_number(facts->sheet, facts->row, 1, json_number_value(value), NULL);
        else
            worksheet_write_string(facts->sheet, facts->row, 1, text->str, NULL);
        facts->row++;
    }
}

static void add_new_fact(FactSheet *facts, const char *name, json_t *value)
{
    add_fact(facts, name, value);
    json_decref(value);
}

static void add_facts(const Book *book, const Map *map)
{
    FactSheet facts = {workbook_add_worksheet(book->workbook, "Model"), book->heading, 0};
    worksheet_set_column(facts.sheet, 0, 1, CORNER_WIDTH, NULL);
    add_new_fact(&facts, "dataset_name", json_text_or_null(map->dataset_name));
    add_new_fact(&facts, "baseline", json_text_or_null(map->baseline));
    for (size_t fixed = 0; fixed < map->grid->fixed_count; fixed++)
        add_new_fact(&facts, map->grid->fixed[fixed].name, json_real(map->grid->fixed_value[fixed]));
    add_fact(&facts, "", (json_t *)map->document);
    add_new_fact(&facts, "Map", json_sprintf("Cells that are %s are blank or in italics.", map->invalid));
    add_new_fact(&facts, "Points",
                 json_sprintf("%zu of the data set's %zu rows.", points_shown(map->measurements),
                              map->measurements->rows));
}

bool map_write_xlsx(GString *out, const Map *map, Fault *fault)
{
    MemoryFile file;
    if (!memory_file_open(&file, fault))
        return false;
    Book book = {.workbook =
                     workbook_new_opt(file.path, &(lxw_workbook_options){.constant_memory = LXW_TRUE})};
    if (!book.workbook)
        return memory_file_finish(&file, false, out, fault);
    workbook_set_properties(book.workbook, &(lxw_doc_properties){.author = "bsfcd", .created = CREATED});
    add_formats(&book);
    add_matrix(&book, map);
    add_points(&book, map->measurements);
    add_facts(&book, map);
    static pthread_mutex_t closing = PTHREAD_MUTEX_INITIALIZER; /* the library calls gmtime there */
    pthread_mutex_lock(&closing);
    bool written = workbook_close(book.workbook) == LXW_NO_ERROR;
    pthread_mutex_unlock(&closing);
    return memory_file_finish(&file, written, out, fault);
}
