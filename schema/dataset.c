#include "schema/dataset.h"

#include "schema/dataset/internal.h"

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

static size_t table_bytes(const Table *table)
{
    size_t bytes = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column(table, i);
        bytes += sizeof *column + NAME_SIZE + (column->borrowed ? 0 : table->rows * sizeof(double));
        for (size_t row = 0; column->texts && !column->borrowed && row < table->rows; row++)
            if (column->texts[row] && (row == 0 || column->texts[row] != column->texts[row - 1]))
                bytes += strlen(column->texts[row]) + 1;
    }
    return bytes;
}

size_t dataset_bytes(const Dataset *dataset)
{
    size_t bytes = sizeof *dataset + dataset->arena.bytes + table_bytes(dataset->table) +
                   dataset->json_bytes + (dataset->excluded ? dataset->table->rows : 0) +
                   dataset->stated_exclusions->len * sizeof(double);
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
    const Column *load = given_load(dataset), *speed = column_of(dataset->table, QUANTITY_SPEED);
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        if ((column == speed || column == load || column->role == ROLE_SETTING) &&
            column_varies(column, dataset->table->rows))
            g_strv_builder_add(names, column->name);
    }
    return g_strv_builder_end(names);
}

const Column *given_load(const Dataset *dataset)
{
    InputKind form = dataset_load_form(dataset);
    return form ? table_find(dataset->table, input_kind_name(form))
                : column_of(dataset->table, QUANTITY_LOAD_SHARE);
}

const char *dataset_default_target(const Dataset *dataset)
{
    const Column *bsfc = column_of(dataset->table, QUANTITY_BSFC),
                 *flow = column_of(dataset->table, QUANTITY_FUEL);
    const Column *target = bsfc ? bsfc : flow ? flow : first_in_role(dataset->table, ROLE_RESPONSE);
    return target ? target->name : quantities[QUANTITY_BSFC].name;
}

Column *column_called(const Table *table, const char *wanted)
{
    Column *found = table_find(table, wanted);
    for (size_t i = 0; i < table->columns->len && !found; i++) {
        Column *column = table_column(table, i);
        found = column->source && heading_is_called(column->source, wanted) ? column : NULL;
    }
    return found;
}

bool column_cells_equal(const Column *column, size_t row, size_t other_row)
{
    if (column->texts)
        return column->texts[row] == column->texts[other_row] ||
               g_strcmp0(column->texts[row], column->texts[other_row]) == 0;
    double value = column->values[row], other = column->values[other_row];
    return value == other || (isnan(value) && isnan(other));
}

ColumnLevels column_levels(const Column *column, size_t rows, const bool *left_out)
{
    ColumnLevels levels = {0};
    for (size_t row = 0, level = 0; row < rows; row++) {
        /* Rows of one level mostly follow one another. */
        if ((left_out && left_out[row]) ||
            (levels.count > 0 && column_cells_equal(column, row, levels.first_row[level])))
            continue;
        for (level = 0; level < levels.count && !column_cells_equal(column, row, levels.first_row[level]);)
            level++;
        if (level == MAX_GROUP_LEVELS)
            return (ColumnLevels){0};
        if (level == levels.count)
            levels.first_row[levels.count++] = row;
    }
    return levels;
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
