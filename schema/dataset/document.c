/* What the API shows of a data set. */
#include "schema/dataset/build.h"

#include <math.h>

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

    json_t *document = json_object();
    json_object_set_new(document, "name", json_text_or_null(dataset->name));
    json_object_set_new(document, "rows", json_integer((json_int_t)table->rows));
    json_object_set_new(document, "inputs", json_names_or_null(dataset->inputs));
    json_object_set_new(document, "settings", json_names_or_null(dataset->settings));
    json_object_set_new(document, "columns", columns);
    json_object_set(document, "headers", report->headers);
    json_object_set(document, "ignored_columns", report->ignored);
    json_object_set(document, "dialect", report->dialect);
    json_object_set_new(document, "displacement_l", json_number_or_null(engine->displacement_l));
    json_object_set_new(document, "strokes", json_integer((json_int_t)engine->strokes));
    json_object_set_new(document, "fuel_density_kg_l", json_number_or_null(engine->fuel_density_kg_l));
    json_object_set_new(document, "fuel_lhv_mj_kg", json_number_or_null(engine->fuel_lhv_mj_kg));
    json_object_set_new(document, "idle_rpm", json_number_or_null(engine->idle_rpm));
    json_object_set_new(document, "full_load", curve_json(&engine->full_load));
    json_object_set_new(document, "motoring", curve_json(&engine->motoring));
    json_object_set(document, "warnings", report->warnings);
    return document;
}
