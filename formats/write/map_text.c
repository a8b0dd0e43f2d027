/* A map as JSON and as CSV. */
#include "formats/write/export.h"
#include "formats/write/points.h"

enum { MAX_CSV_FIELDS = 12000000 };

static void array_append(GString *out, const double *values, size_t count, ColumnType type)
{
    g_string_append_c(out, '[');
    values_append(out, values, count, type, SYNTAX_JSON);
    g_string_append_c(out, ']');
}

static void axis_append(GString *out, const Axis *axis)
{
    g_string_append_c(out, '{');
    json_append_text(json_key(out, "name"), axis->input.name);
    array_append(json_key(out, "values"), axis->values, axis->count, COLUMN_NUMBER);
    g_string_append_c(out, '}');
}

void grid_append_json(GString *out, const Grid *grid)
{
    axis_append(json_key(out, "x"), &grid->x);
    json_key(out, "y");
    if (grid_has_y(grid))
        axis_append(out, &grid->y);
    else
        g_string_append(out, "null");
}

static void matrix_append(GString *out, const Grid *grid, const Column *layer)
{
    for (size_t y = 0; y < grid->y.count; y++) {
        g_string_append_c(out, y == 0 ? '[' : ',');
        array_append(out, layer->values + y * grid->x.count, grid->x.count, layer->type);
    }
    g_string_append_c(out, ']');
}

void layer_append_json(GString *out, const Grid *grid, const Column *layer)
{
    matrix_append(json_key(out, layer->name), grid, layer);
}

static void fixed_append(GString *out, const Grid *grid)
{
    g_string_append_c(json_key(out, "fixed"), '{');
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++)
        number_append(json_key(out, grid->fixed[fixed].name), grid->fixed_value[fixed]);
    g_string_append_c(out, '}');
}

static void full_load_append(GString *out, const Map *map)
{
    const Engine *engine = &model_domain(map->model)->engine;
    const Curve *curve = &engine->full_load;
    const Input *load = &map->grid->y.input;
    json_key(out, "full_load");
    if (curve->count == 0 || !grid_is_speed_by_load(map->grid)) {
        g_string_append(out, "null");
        return;
    }
    g_autofree double *loads = g_new(double, curve->count);
    for (size_t point = 0; point < curve->count; point++)
        loads[point] = engine_convert_load(engine, curve->speed_rpm[point], curve->torque_nm[point],
                                           INPUT_TORQUE, load->kind);
    g_string_append_c(out, '{');
    array_append(json_key(out, "speed_rpm"), curve->speed_rpm, curve->count, COLUMN_NUMBER);
    array_append(json_key(out, load->name), loads, curve->count, COLUMN_NUMBER);
    g_string_append_c(out, '}');
}

bool map_write_json(GString *out, const Map *map, G_GNUC_UNUSED Fault *fault)
{
    static const char *const members[] = {"model",           "baseline",  "target", "best",
                                          "fixed",           "full_load", "x",      "y",
                                          "table_error_pct", "version",   NULL};
    g_auto(GStrv) names = table_distinct_names(map->layers, members);
    g_string_append_c(out, '{');
    json_append_text(json_key(out, "model"), map->model_id);
    json_append_text(json_key(out, "baseline"), map->baseline);
    json_append_text(json_key(out, "target"), names[0]);
    json_key(out, "best");
    if (map->best)
        point_append_json(out, map->best, 0);
    else
        g_string_append(out, "null");
    g_autoptr(json_t) error = export_error_json(map);
    json_append(json_key(out, "table_error_pct"), error);
    json_append_text(json_key(out, "version"), BSFCD_VERSION);
    if (map->means)
        members_append_json(out, map->means, 0);
    fixed_append(out, map->grid);
    full_load_append(out, map);
    grid_append_json(out, map->grid);
    for (size_t layer = 0; layer < map->layers->columns->len; layer++)
        matrix_append(json_key(out, names[layer]), map->grid, table_column(map->layers, layer));
    g_string_append_c(out, '}');
    return true;
}

static void csv_row_append(GString *out, const double *values, size_t count, ColumnType type)
{
    g_string_append_c(out, ',');
    values_append(out, values, count, type, SYNTAX_CSV);
    g_string_append_c(out, '\n');
}

bool map_write_csv(GString *out, const Map *map, G_GNUC_UNUSED Fault *fault)
{
    const Grid *grid = map->grid;
    const Column *layer = map->shown[0];
    g_autofree char *corner = export_corner(grid, layer);
    text_append_csv(out, corner);
    csv_row_append(out, grid->x.values, grid->x.count, COLUMN_NUMBER);
    for (size_t y = 0; y < grid->y.count; y++) {
        values_append(out, &grid->y.values[y], 1, COLUMN_NUMBER, SYNTAX_CSV);
        csv_row_append(out, layer->values + y * grid->x.count, grid->x.count, layer->type);
    }
    return true;
}

/* The inputs of each cell. */
static Table *grid_points(const Grid *grid)
{
    size_t count = grid_cells(grid);
    Table *table = table_new(count);
    double *x = table_add(table, grid->x.input.name, COLUMN_NUMBER)->values;
    double *y = grid_has_y(grid) ? table_add(table, grid->y.input.name, COLUMN_NUMBER)->values : NULL;
    for (size_t row = 0; row < count; row++) {
        x[row] = grid->x.values[row % grid->x.count];
        if (y)
            y[row] = grid->y.values[row / grid->x.count];
    }
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++) {
        double *values = table_add(table, grid->fixed[fixed].name, COLUMN_NUMBER)->values;
        for (size_t row = 0; row < count; row++)
            values[row] = grid->fixed_value[fixed];
    }
    return table;
}

bool map_write_csv_long(GString *out, const Map *map, Fault *fault)
{
    if (grid_cells(map->grid) * (2 + map->grid->fixed_count + map->layers->columns->len) > MAX_CSV_FIELDS)
        return fault_set(fault, FAULT_UNUSABLE, "csv_long holds at most %d fields. Lower nx or ny.",
                         MAX_CSV_FIELDS);
    g_autoptr(Table) points = grid_points(map->grid);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_ptr_array_extend(columns, points->columns, NULL, NULL);
    g_ptr_array_extend(columns, map->layers->columns, NULL, NULL);
    points_append_csv(out, &(Table){.rows = points->rows, .columns = columns});
    return true;
}
