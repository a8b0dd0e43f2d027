#include "schema/dataset.h"

#include "schema/quantity.h"

#include <math.h>

Dataset *dataset_new(void)
{
    Dataset *dataset = g_new0(Dataset, 1);
    dataset->parts = g_array_new(FALSE, TRUE, sizeof(DatasetPart));
    dataset->stated_exclusions = g_array_new(FALSE, FALSE, sizeof(double));
    return dataset;
}

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    for (size_t i = 0; i < dataset->parts->len; i++) {
        table_free(dataset_part(dataset, i)->measured);
        json_decref(dataset_part(dataset, i)->options);
        json_decref(dataset_part(dataset, i)->reading);
    }
    for (size_t role = 0; role < ROLE_COUNT; role++)
        g_strfreev(dataset->stated_roles[role]);
    g_array_unref(dataset->stated_exclusions);
    g_free(dataset->excluded);
    g_array_unref(dataset->parts);
    table_free(dataset->table);
    g_free(dataset->name);
    g_strfreev(dataset->stated_inputs);
    g_strfreev(dataset->inputs);
    g_strfreev(dataset->settings);
    arena_clear(&dataset->arena);
    g_free(dataset);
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

json_t *column_levels_json(const Column *column, const ColumnLevels *levels)
{
    json_t *array = json_array();
    for (const size_t *row = levels->first_row; row < levels->first_row + levels->count; row++) {
        bool blank = column->texts ? !column->texts[*row] : isnan(column->values[*row]);
        json_array_append_new(array, blank           ? json_string("")
                                     : column->texts ? json_text_or_null(column->texts[*row])
                                                     : json_real(column->values[*row]));
    }
    return array;
}

bool name_is_reserved(const char *name)
{
    return g_strv_contains((const char *const[]){"row", "source_line", EXCLUDED_COLUMN, NULL}, name);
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
            if (from->texts)
                to->texts[i] = from->texts[(size_t)rows[i] - 1];
            else
                to->values[i] = from->values[(size_t)rows[i] - 1];
    }
    double *excluded = dataset->excluded ? table_add(points, EXCLUDED_COLUMN, COLUMN_FLAG)->values : NULL;
    for (size_t i = 0; excluded && i < count; i++)
        excluded[i] = dataset->excluded[(size_t)rows[i] - 1];
    return points;
}
