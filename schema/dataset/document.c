/* What the API shows of a data set. */
#include "schema/dataset/internal.h"

#include <math.h>

static const char *const role_names[ROLE_COUNT] = {[ROLE_NOTE] = "note",
                                                   [ROLE_OPERATING] = "operating",
                                                   [ROLE_SETTING] = "setting",
                                                   [ROLE_RESPONSE] = "response",
                                                   [ROLE_GROUP] = "group"};

static json_t *column_json(const Dataset *dataset, const Column *column)
{
    size_t rows = dataset->table->rows;
    double min = INFINITY, max = -INFINITY;
    for (size_t row = 0; column->values && row < rows; row++) {
        double value = row_is_excluded(dataset, row) ? NAN : column->values[row];
        min = value < min ? value : min;
        max = value > max ? value : max;
    }
    ColumnLevels levels = column->texts || column->role == ROLE_GROUP
                              ? column_levels(column, rows, dataset->excluded)
                              : (ColumnLevels){0};
    const char *unit = column->texts ? "" : column_unit(column);
    return json_pack("{so so ss so so so so so*}", "name", json_text_or_null(column->name), "unit",
                     json_text_or_null(*unit ? unit : NULL), "role", role_names[column->role], "source",
                     json_text_or_null(column->source), "source_unit", json_text_or_null(column->source_unit),
                     "min", json_number_or_null(min), "max", json_number_or_null(max), "levels",
                     levels.count > 0 ? column_levels_json(column, &levels) : NULL);
}

json_t *curve_json(const Curve *curve)
{
    json_t *points = curve->count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < curve->count; i++)
        json_array_append_new(
            points, json_pack("{sf sf}", "speed_rpm", curve->speed_rpm[i], "torque_nm", curve->torque_nm[i]));
    return points;
}

/* The headers of the columns without numbers, but for groups. */
static json_t *ignored_json(const Dataset *dataset)
{
    const json_t *ignored = json_object_get(last_part(dataset)->reading, "ignored_columns");
    json_t *headers = json_array();
    for (size_t i = 0; i < json_array_size(ignored); i++) {
        const char *header = json_string_value(json_array_get(ignored, i));
        const Column *column = header ? column_called(dataset->table, header) : NULL;
        if (!column || column->role != ROLE_GROUP)
            json_array_append(headers, json_array_get(ignored, i));
    }
    return headers;
}

json_t *dataset_document(const Dataset *dataset, const Report *report)
{
    const Table *table = dataset->table;
    const Engine *engine = &dataset->engine;
    const json_t *reading = last_part(dataset)->reading;
    json_t *columns = json_array();
    for (size_t i = 0; i < table->columns->len; i++)
        if (!g_str_equal(table_column(table, i)->name, "source_line"))
            json_array_append_new(columns, column_json(dataset, table_column(table, i)));

    json_t *document = json_object();
    json_object_set_new(document, "name", json_text_or_null(dataset->name));
    json_object_set_new(document, "rows", json_integer((json_int_t)table->rows));
    json_object_set_new(document, "exclude", json_row_numbers(dataset->excluded, table->rows));
    json_object_set_new(document, "inputs", json_names_or_null(dataset->inputs));
    json_object_set_new(document, "settings", json_names_or_null(dataset->settings));
    json_object_set_new(document, "columns", columns);
    json_object_set(document, "headers", json_object_get(reading, "headers"));
    json_object_set(document, "samples", json_object_get(reading, "samples"));
    json_object_set_new(document, "ignored_columns", ignored_json(dataset));
    json_object_set(document, "dialect", json_object_get(reading, "dialect"));
    json_object_set_new(document, "options", statements_json(dataset));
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

json_t *quantities_json(void)
{
    static const char *const families[FAMILY_COUNT] = {NULL, "speed", "load", "fuel"};
    json_t *units = json_array();
    for (const Quantity *quantity = quantities + QUANTITY_SPEED; quantity < quantities + QUANTITY_COUNT;
         quantity++)
        for (const Unit *unit = quantity->units; unit->suffix; unit++)
            json_array_append_new(units, json_pack("{so ss? ss ss}", "name",
                                                   json_sprintf("%s_%s", quantity->stem, unit->suffix),
                                                   "family", families[quantity->family], "quantity",
                                                   quantity->noun, "unit", unit->symbol));
    return units;
}

json_t *suffixes_json(void)
{
    json_t *suffixes = json_array();
    for (QuantityId id = QUANTITY_NONE; id < QUANTITY_COUNT; id++)
        for (const Unit *unit = id ? quantities[id].units : other_units; unit->suffix; unit++) {
            g_autofree char *suffix = g_strconcat("_", unit->suffix, NULL);
            bool skipped = !*unit_of_name(suffix);
            for (QuantityId earlier = QUANTITY_SPEED; earlier < id; earlier++)
                skipped |= quantities[earlier].units == quantities[id].units;
            if (!skipped)
                json_array_append_new(suffixes, json_pack("{ss ss}", "suffix", suffix, "unit", unit->symbol));
        }
    return suffixes;
}
