/* What each column is to a model, as far as its name and unit tell. A column of unknown meaning is a setting.
 */
#include "base/numeric.h"
#include "schema/dataset/internal.h"

#define TIME_WORDS "time times zeit timestamp date datum 时间 日期"

/* Whether a column says which row it is, or when it was measured. Scripts leave their counter unnamed. */
static bool is_bookkeeping(const Table *table, const Column *column)
{
    static const char words[] =
        "no nr num n id idx index number nummer numero lfd point pt punkt messpunkt betriebspunkt run test "
        "sample step repeat record row line source unnamed0 order 序号 编号 " TIME_WORDS;
    bool has_header = table->columns->len > 1 && g_strcmp0(table_column(table, 1)->source, "") > 0;
    return (has_header && g_str_equal(column->name, "column_1")) || heading_is_made_of(column->name, words);
}

ColumnRole column_usual_role(const Table *table, const Column *column)
{
    if (column->texts || name_is_prediction(column->name))
        return ROLE_NOTE;
    if (column == column_of(table, QUANTITY_HEATING_VALUE)) {
        bool few = column_levels(column, table->rows, NULL).count > 0;
        Range range = range_of(column->values, table->rows);
        return range.max <= range.min * (1 + DISAGREEMENT) ? ROLE_NOTE : few ? ROLE_GROUP : ROLE_SETTING;
    }
    if (heading_is_response(column->name, column_unit(column)))
        return ROLE_RESPONSE;
    if (is_bookkeeping(table, column))
        return ROLE_NOTE;
    /* It may hold a quantity that another column has won. */
    Meaning meaning = heading_meaning(column->name, column_unit(column));
    if (meaning.claim <= CLAIM_UNKNOWN_UNIT)
        meaning = heading_meaning(column->name, "");
    if (!meaning.claim && column->source && !column->stated)
        meaning = heading_meaning(column->source, "");
    Family family = quantities[meaning.quantity].family;
    if (family == FAMILY_FUEL)
        return ROLE_RESPONSE;
    if (meaning.quantity == QUANTITY_TIME && meaning.claim >= CLAIM_NAMED)
        return ROLE_NOTE;
    return family != FAMILY_NONE && meaning.claim > CLAIM_WEAK_NO_UNIT ? ROLE_OPERATING : ROLE_SETTING;
}

bool role_is_fixed(const Column *column)
{
    Meaning meaning = quantity_named(column->name);
    return g_str_equal(column->name, "source_line") ||
           (meaning.claim == CLAIM_CANONICAL && meaning.quantity <= QUANTITY_BSFC);
}

/* ROLE_OPERATING, which cannot be stated, if none was. */
static ColumnRole stated_role(const Dataset *dataset, const Column *column)
{
    for (size_t role = 0; role < ROLE_COUNT && !role_is_fixed(column); role++)
        for (char **name = dataset->stated_roles[role]; name && *name; name++)
            if (g_str_equal(*name, column->name) &&
                (!column->texts || role == ROLE_GROUP || role == ROLE_NOTE))
                return role;
    return ROLE_OPERATING;
}

bool role_is_stated(const Dataset *dataset, const Column *column)
{
    return stated_role(dataset, column) != ROLE_OPERATING;
}

void roles_find(const Dataset *dataset, Table *table)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        Column *column = table_column(table, i);
        ColumnRole stated = stated_role(dataset, column);
        column->role = stated == ROLE_OPERATING ? column_usual_role(table, column) : stated;
    }
}

const Column *first_in_role(const Table *table, ColumnRole role)
{
    for (size_t i = 0; i < table->columns->len; i++)
        if (table_column(table, i)->role == role)
            return table_column(table, i);
    return NULL;
}

bool may_be_group(const Column *column)
{
    static const char remarks[] = "note notes remark remarks comment comments bemerkung bemerkungen "
                                  "kommentar remarque remarques commentaire 备注 " TIME_WORDS;
    return column->texts && !name_is_prediction(column->name) &&
           !heading_has_word(column->name, remarks, false);
}

bool may_hide_group(const Column *column, size_t rows)
{
    bool numbers_fuels = heading_mentions(column->name, QUANTITY_FUEL) && !*column_unit(column);
    /* Of "Diesel" and 20 in one column, a blank and a number are left. */
    return !role_is_fixed(column) && !name_is_prediction(column->name) &&
           (column->role == ROLE_NOTE || numbers_fuels ||
            (column->role == ROLE_SETTING && !column_varies(column, rows)));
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
