/* What each column is to a model. */
#include "schema/dataset/internal.h"

/* Whether a column says which row it is, or when it was measured. Scripts leave their counter unnamed. */
static bool is_bookkeeping(const Table *table, const Column *column)
{
    static const char words[] = "no nr num n id idx index number nummer numero lfd point pt punkt messpunkt "
                                "betriebspunkt run test sample step repeat record row line source unnamed0 "
                                "time times zeit timestamp date datum 序号 编号 时间";
    bool has_header = table->columns->len > 1 && g_strcmp0(table_column(table, 1)->source, "") > 0;
    return (has_header && g_str_equal(column->name, "column_1")) || heading_is_made_of(column->name, words);
}

static ColumnRole role_of(const Table *table, const Column *column)
{
    if (is_bookkeeping(table, column))
        return ROLE_NOTE;
    /* It may hold a quantity that another column has won. */
    Meaning meaning = heading_meaning(column->name, column_unit(column));
    if (meaning.claim <= CLAIM_UNKNOWN_UNIT)
        meaning = heading_meaning(column->name, "");
    Family family = quantities[meaning.quantity].family;
    if (family == FAMILY_FUEL || g_str_has_prefix(column->name, "bsfc_"))
        return ROLE_RESPONSE;
    return family != FAMILY_NONE && meaning.claim > CLAIM_WEAK_NO_UNIT ? ROLE_OPERATING : ROLE_SETTING;
}

void roles_find(Table *table)
{
    for (size_t i = 0; i < table->columns->len; i++)
        table_column(table, i)->role = role_of(table, table_column(table, i));
}
