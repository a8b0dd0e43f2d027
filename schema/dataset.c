#include "schema/dataset.h"

#include "schema/quantity.h"

#include <math.h>

Dataset *dataset_new(void)
{
    Dataset *dataset = g_new0(Dataset, 1);
    dataset->parts = g_array_new(FALSE, TRUE, sizeof(DatasetPart));
    return dataset;
}

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    for (size_t i = 0; i < dataset->parts->len; i++)
        table_free(dataset_part(dataset, i)->measured);
    g_array_unref(dataset->parts);
    table_free(dataset->table);
    g_free(dataset->name);
    g_strfreev(dataset->stated_inputs);
    g_strfreev(dataset->inputs);
    g_strfreev(dataset->settings);
    arena_clear(&dataset->arena);
    g_free(dataset);
}

static size_t table_bytes(const Table *table)
{
    size_t bytes = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        bytes += sizeof(Column) + NAME_SIZE +
                 (table_column(table, i)->borrowed ? 0 : table->rows * sizeof(double));
    return bytes;
}

size_t dataset_bytes(const Dataset *dataset)
{
    size_t bytes = sizeof *dataset + dataset->arena.bytes + table_bytes(dataset->table);
    for (size_t i = 0; i < dataset->parts->len; i++)
        bytes += table_bytes(dataset_part(dataset, i)->measured);
    return bytes;
}

static const QuantityId quantity_of_kind[] = {
    [INPUT_OTHER] = QUANTITY_NONE,  [INPUT_SPEED] = QUANTITY_SPEED, [INPUT_TORQUE] = QUANTITY_TORQUE,
    [INPUT_POWER] = QUANTITY_POWER, [INPUT_BMEP] = QUANTITY_BMEP,
};

const char *input_kind_name(InputKind kind)
{
    return quantities[quantity_of_kind[kind]].name;
}

InputKind input_kind_of(const char *name)
{
    for (InputKind kind = INPUT_SPEED; kind <= INPUT_BMEP; kind++)
        if (g_str_equal(name, input_kind_name(kind)))
            return kind;
    return INPUT_OTHER;
}

InputKind dataset_load_form(const Dataset *dataset)
{
    for (InputKind kind = INPUT_TORQUE; kind <= INPUT_BMEP; kind++) {
        const Column *column = table_find(dataset->table, input_kind_name(kind));
        if (column && column->source)
            return kind;
    }
    return INPUT_OTHER;
}

GStrv dataset_all_inputs(const Dataset *dataset)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    InputKind load = dataset_load_form(dataset);
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        InputKind kind = input_kind_of(column->name);
        bool eligible = kind ? kind == INPUT_SPEED || kind == load : column->role == ROLE_SETTING;
        if (eligible && column_varies(column, dataset->table->rows))
            g_strv_builder_add(names, column->name);
    }
    return g_strv_builder_end(names);
}

Table *dataset_points(const Dataset *dataset, size_t first, size_t span, size_t count)
{
    const Table *table = dataset->table;
    Table *points = table_new(count);
    double *rows = table_add(points, "row", COLUMN_NUMBER)->values;
    for (size_t i = 0; i < count; i++) {
        size_t row = first + i * span / count;
        rows[i] = (double)row + 1;
    }
    table_add(points, "source_line", COLUMN_NUMBER);
    for (QuantityId id = QUANTITY_SPEED; id <= QUANTITY_BSFC; id++)
        table_add(points, quantities[id].name, COLUMN_NUMBER);
    for (size_t column = 0; column < table->columns->len; column++) {
        const Column *from = table_column(table, column);
        Column *to = table_find(points, from->name);
        to = to ? to : table_add_like(points, from);
        for (size_t i = 0; i < count; i++)
            to->values[i] = from->values[(size_t)rows[i] - 1];
    }
    return points;
}

static json_t *column_json(const Column *column, size_t rows)
{
    double min = INFINITY, max = -INFINITY;
    for (size_t row = 0; row < rows; row++) {
        min = column->values[row] < min ? column->values[row] : min;
        max = column->values[row] > max ? column->values[row] : max;
    }
    return json_pack("{so so so so so}", "name", json_text_or_null(column->name), "source",
                     json_text_or_null(column->source), "source_unit", json_text_or_null(column->source_unit),
                     "min", json_number_or_null(min), "max", json_number_or_null(max));
}

static json_t *curve_json(const Curve *curve)
{
    json_t *points = curve->count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < curve->count; i++)
        json_array_append_new(
            points, json_pack("{sf sf}", "speed_rpm", curve->speed_rpm[i], "torque_nm", curve->torque_nm[i]));
    return points;
}

json_t *dataset_document(const Dataset *dataset, const Report *report)
{
    const Table *table = dataset->table;
    const Engine *engine = &dataset->engine;
    json_t *columns = json_array();
    for (size_t i = 0; i < table->columns->len; i++)
        if (!g_str_equal(table_column(table, i)->name, "source_line"))
            json_array_append_new(columns, column_json(table_column(table, i), table->rows));

    return json_pack("{so sI so so so sO sO sO so sI so so so so so sO}", "name",
                     json_text_or_null(dataset->name), "rows", (json_int_t)table->rows, "inputs",
                     json_names_or_null(dataset->inputs), "settings", json_names_or_null(dataset->settings),
                     "columns", columns, "headers", report->headers, "ignored_columns", report->ignored,
                     "dialect", report->dialect, "displacement_l",
                     json_number_or_null(engine->displacement_l), "strokes", (json_int_t)engine->strokes,
                     "fuel_density_kg_l", json_number_or_null(engine->fuel_density_kg_l), "fuel_lhv_mj_kg",
                     json_number_or_null(engine->fuel_lhv_mj_kg), "idle_rpm",
                     json_number_or_null(engine->idle_rpm), "full_load", curve_json(&engine->full_load),
                     "motoring", curve_json(&engine->motoring), "warnings", report->warnings);
}
