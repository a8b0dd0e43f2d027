#include "schema/dataset.h"

#include "schema/quantity.h"

#include <math.h>

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    g_free(dataset->name);
    table_free(dataset->table);
    g_strfreev(dataset->inputs);
    g_strfreev(dataset->settings);
    arena_clear(&dataset->arena);
    g_free(dataset);
}

size_t dataset_bytes(const Dataset *dataset)
{
    const Table *table = dataset->table;
    return sizeof *dataset + dataset->arena.bytes +
           table->columns->len * (sizeof(Column) + NAME_SIZE + table->rows * sizeof(double));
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

/* Whether a column says which row it is, or when it was measured. Scripts leave their counter unnamed. */
static bool is_bookkeeping(const Table *table, const Column *column)
{
    static const char words[] = "no nr num n id idx index number nummer numero lfd point pt punkt messpunkt "
                                "betriebspunkt run test sample step repeat record row line source unnamed0 "
                                "time times zeit timestamp date datum 序号 编号 时间";
    bool has_header = table->columns->len > 1 && g_strcmp0(table_column(table, 1)->source, "") > 0;
    return (has_header && g_str_equal(column->name, "column_1")) || heading_is_made_of(column->name, words);
}

bool dataset_may_be_setting(const Table *table, const Column *column)
{
    if (input_kind_of(column->name) || is_bookkeeping(table, column) ||
        g_str_has_prefix(column->name, "bsfc_"))
        return false;
    /* It may hold a quantity that another column has won. */
    Meaning meaning = heading_meaning(column->name, column->source_unit ? column->source_unit : "");
    if (meaning.claim <= CLAIM_UNKNOWN_UNIT)
        meaning = heading_meaning(column->name, "");
    Family family = quantities[meaning.quantity].family;
    return family == FAMILY_NONE || (family != FAMILY_FUEL && meaning.claim <= CLAIM_WEAK_NO_UNIT);
}

GStrv dataset_all_inputs(const Dataset *dataset)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    InputKind load = dataset_load_form(dataset);
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        InputKind kind = input_kind_of(column->name);
        bool eligible =
            kind ? kind == INPUT_SPEED || kind == load : dataset_may_be_setting(dataset->table, column);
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
        to = to ? to : table_add(points, from->name, COLUMN_NUMBER);
        for (size_t i = 0; i < count; i++)
            to->values[i] = from->values[(size_t)rows[i] - 1];
    }
    return points;
}
