/* A workbook: the matrix, its interval if there is one, the measured points, and the model's facts. */
#include "base/memory.h"
#include "formats/write/export.h"
#include "formats/write/json.h"
#include "formats/write/xlsx.h"
#include "schema/operations/predict.h"

enum { CELL_BYTES = 100 };         /* a cell's XML, in a buffer that grows by doubling */
enum { MAX_POINT_CELLS = 100000 }; /* more make a workbook slow to open; /points has them all */

static void add_matrix(XlsxBook *book, const char *name, const Map *map, const Column *layer)
{
    const Grid *grid = map->grid;
    g_autofree char *corner = export_corner(grid, layer);
    xlsx_add_sheet(book, name, XLSX_MATRIX);
    xlsx_add_row(book);
    xlsx_add_text(book, corner, XLSX_HEADING);
    for (size_t x = 0; x < grid->x.count; x++)
        xlsx_add_number(book, grid->x.values[x], XLSX_BREAKPOINT);
    for (size_t y = 0, cell = 0; y < grid->y.count; y++) {
        xlsx_add_row(book);
        xlsx_add_number(book, grid->y.values[y], XLSX_BREAKPOINT);
        for (size_t x = 0; x < grid->x.count; x++, cell++)
            xlsx_add_number(book, layer->values[cell],
                            map->valid[cell] != 0 ? XLSX_VALUE : XLSX_DOUBTFUL_VALUE);
    }
}

/* What stands in for the data set of a model that was made from its file. */
static Table *training_table(const Model *model)
{
    const TrainingPoints *points = model_training_points(model, 0);
    Table *table = query_table(model_domain(model), &points->at);
    memcpy(table_add(table, model_response(model, 0)->name, COLUMN_NUMBER)->values, points->value,
           table->rows * sizeof(double));
    return table;
}

/* Returns how many rows it had room for. */
static size_t add_points(XlsxBook *book, const Map *map, const Table *points)
{
    size_t shown = MIN(points->rows, MAX_POINT_CELLS / (points->columns->len + 1));
    g_autofree double *excluded = g_new(double, shown);
    for (size_t row = 0; row < shown; row++)
        excluded[row] = map->measurements && model_left_out(map->model, row);
    Column marks = {.name = "excluded", .type = COLUMN_FLAG, .values = excluded};
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_ptr_array_extend(columns, points->columns, NULL, NULL);
    g_ptr_array_add(columns, &marks);
    xlsx_add_table(book, "Points", &(Table){.rows = shown, .columns = columns});
    return shown;
}

/* A row for each value, under its path in the document. */
static void add_fact(XlsxBook *book, const char *name, const json_t *value)
{
    if (json_is_object(value)) {
        json_t *object = (json_t *)value;
        for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
            g_autofree char *path = g_strconcat(name, *name ? "." : "", json_object_iter_key(at), NULL);
            add_fact(book, path, json_object_iter_value(at));
        }
    } else if (!json_is_null(value)) {
        xlsx_add_row(book);
        xlsx_add_text(book, name, XLSX_HEADING);
        g_autoptr(GString) text = g_string_new(json_string_value(value));
        if (!json_is_string(value))
            json_append(text, value);
        if (json_is_number(value))
            xlsx_add_number(book, json_number_value(value), XLSX_PLAIN);
        else
            xlsx_add_text(book, text->str, XLSX_PLAIN);
    }
}

static void add_facts(XlsxBook *book, const Map *map, size_t points_shown, size_t points)
{
    g_autoptr(json_t) first = json_pack("{ss so ss? so}", "bsfcd_version", BSFCD_VERSION, "dataset_name",
                                        json_text_or_null(map->dataset_name), "baseline", map->baseline,
                                        "table_error_pct", export_error_json(map));
    for (size_t fixed = 0; fixed < map->grid->fixed_count; fixed++)
        json_object_set_new(first, map->grid->fixed[fixed].name, json_real(map->grid->fixed_value[fixed]));
    g_autoptr(json_t) last = json_pack(
        "{so so}", "Map", json_sprintf("Cells that are %s are blank or in italics.", map->invalid), "Points",
        json_sprintf("%zu of %zu rows. The model did not learn from those that have 1 under excluded.",
                     points_shown, points));
    xlsx_add_sheet(book, "Model", XLSX_PAIRS);
    add_fact(book, "", first);
    add_fact(book, "", map->document);
    add_fact(book, "", last);
}

bool map_write_xlsx(GString *out, const Map *map, Fault *fault)
{
    if (!memory_expect(grid_cells(map->grid) * (map->low ? 3 : 1) * CELL_BYTES, fault))
        return false;
    XlsxBook book = {0};
    add_matrix(&book, "Map", map, map->shown[0]);
    if (map->low) {
        add_matrix(&book, "Low", map, map->low);
        add_matrix(&book, "High", map, map->high);
    }
    g_autoptr(Table) own = map->measurements ? NULL : training_table(map->model);
    const Table *points = own ? own : map->measurements;
    add_facts(&book, map, add_points(&book, map, points), points->rows);
    return xlsx_finish(&book, out, fault);
}
