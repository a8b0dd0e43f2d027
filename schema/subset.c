#include "schema/subset.h"

#include "schema/quantity.h"

/* An empty text stands for a blank. */
static bool cell_is(const Column *column, size_t row, const char *text, double number)
{
    if (column->texts)
        return text && g_str_equal(column->texts[row] ? column->texts[row] : "", text);
    /* A value that was converted from another unit comes back from JSON with its last digit rounded. */
    return text && !*text ? isnan(column->values[row])
                          : fabs(column->values[row] - number) <= 1e-9 * fabs(number);
}

/* A new string, such as "Diesel", "B100". */
static char *levels_text(const Column *column, size_t rows, const bool *left_out)
{
    ColumnLevels levels = column_levels(column, rows, left_out);
    g_autoptr(json_t) list = column_levels_json(column, &levels);
    g_autofree char *text = json_dumps(list, JSON_REAL_PRECISION(12));
    return levels.count > 0 && text ? g_strndup(text + 1, strlen(text) - 2)
                                    : g_strdup_printf("more than %d", MAX_GROUP_LEVELS);
}

/* Leaves out the rows that have none of the wanted levels: one, or a list. */
static bool keep_levels(Subset *subset, Fields *where, const char *name, const Column *column, size_t rows)
{
    json_t *wanted = json_object_get(where->object, name);
    size_t count = json_is_array(wanted) ? json_array_size(wanted) : 1;
    if (count == 0 || count > MAX_GROUP_LEVELS)
        return fields_refuse(where, name, "must be a level, or a list of 1 to %d.", MAX_GROUP_LEVELS);
    g_autofree bool *kept = g_new0(bool, rows);
    for (size_t i = 0; i < count; i++) {
        const json_t *level = json_is_array(wanted) ? json_array_get(wanted, i) : wanted;
        g_autofree char *text =
            json_is_string(level) ? g_strdup(json_string_value(level)) : json_dumps(level, JSON_ENCODE_ANY);
        double number = fields_to_number(&(Fields){.textual = true}, level);
        bool found = false;
        for (size_t row = 0; row < rows; row++)
            if (cell_is(column, row, text, number))
                kept[row] = found = true;
        if (!found) {
            g_autofree char *levels = levels_text(column, rows, NULL);
            return fields_refuse(where, name, "is %.100s in no row. Its levels are %.600s.", text, levels);
        }
    }
    subset->left_out = subset->left_out ? subset->left_out : g_new0(bool, rows);
    for (size_t row = 0; row < rows; row++)
        subset->left_out[row] |= !kept[row];
    return true;
}

/* Whether an input has one value at each level, and another at each other, as a blend's share has. */
static bool tells_apart(const Column *input, const Column *group, size_t rows, const bool *left_out)
{
    ColumnLevels levels = column_levels(input, rows, left_out);
    if (input->role == ROLE_OPERATING || levels.count != column_levels(group, rows, left_out).count)
        return false;
    for (size_t row = 0; row < rows && levels.count > 0; row++)
        for (size_t level = 0; level < levels.count && !(left_out && left_out[row]); level++)
            if (column_cells_equal(input, row, levels.first_row[level]) &&
                !column_cells_equal(group, row, levels.first_row[level]))
                return false;
    return input == group || levels.count > 0;
}

static bool check_group(const Subset *subset, const Table *table, const Column *group, char *const *inputs,
                        Fault *fault)
{
    bool is_heating_value = g_str_equal(group->name, quantities[QUANTITY_HEATING_VALUE].name);
    if (is_heating_value ? !isnan(subset->engine.fuel_lhv_mj_kg)
                         : column_levels(group, table->rows, subset->left_out).count == 1)
        return true;
    for (; *inputs; inputs++)
        if (table_find(table, *inputs) &&
            tells_apart(table_find(table, *inputs), group, table->rows, subset->left_out))
            return true;
    g_autofree char *levels = levels_text(group, table->rows, subset->left_out);
    fault_in_member(
        fault, "/where",
        "The measurements differ with %s, whose levels are %.600s, and a model of their average would "
        "mislead. Choose one with \"where\": {\"%s\": LEVEL}, or list the levels that may be pooled.",
        group->name, levels, group->name);
    g_strlcpy(fault->column, group->name, sizeof fault->column);
    return false;
}

bool subset_read(Subset *subset, Fields *fields, const Dataset *dataset, char *const *inputs,
                 const bool *excluded, bool tested)
{
    const Table *table = dataset->table;
    subset->left_out = g_memdup2(dataset->excluded ? dataset->excluded : excluded, table->rows);
    for (size_t row = 0; excluded && row < table->rows; row++)
        subset->left_out[row] |= excluded[row];
    Fields where = fields_object(fields, "where");
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (void *at = json_object_iter(where.object); at; at = json_object_iter_next(where.object, at)) {
        const char *name = json_object_iter_key(at);
        Column *column = column_called(table, name);
        if (!column && !tested)
            return fields_refuse(&where, name, "is no column of the data set.");
        if (column && g_ptr_array_find(chosen, column, NULL))
            return fields_refuse(&where, name, "names %s a second time. Name it once.", column->name);
        if (column && !keep_levels(subset, &where, name, column, table->rows))
            return false;
        g_ptr_array_add(chosen, column);
    }
    if (chosen->len > 0 && subset->left_out && !memchr(subset->left_out, false, table->rows))
        return fields_refuse(fields, "where", "leaves no row that is not excluded.");
    subset->engine = dataset->engine;
    subset->engine.fuel_lhv_mj_kg = dataset_heating_value(dataset, subset->left_out);
    /* Labels first: they say more than a heating value that goes with them. */
    for (int numbers = 0; numbers < 2; numbers++)
        for (size_t i = 0; i < table->columns->len; i++) {
            Column *column = table_column(table, i);
            if (column->role == ROLE_GROUP && (column->values != NULL) == numbers &&
                !g_ptr_array_find(chosen, column, NULL) &&
                !check_group(subset, table, column, inputs, fields->fault))
                return false;
        }
    return fields->fault->kind == FAULT_NONE;
}

void subset_apply(const Subset *subset, Measurements *data)
{
    data->left_out = subset->left_out;
    data->engine = &subset->engine;
}

void subset_clear(Subset *subset)
{
    g_free(subset->left_out);
}
