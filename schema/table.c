#include "schema/table.h"

#include "schema/quantity.h"

#include <math.h>

const char *column_unit(const Column *column)
{
    return column->unit ? column->unit : unit_of_name(column->name);
}

Table *table_new(size_t rows)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.rows = rows, .columns = g_ptr_array_new()};
    return table;
}

static void column_free(Column *column, size_t rows)
{
    for (size_t row = 0; column->texts && row < rows; row++)
        g_free(column->texts[row]);
    g_free(column->texts);
    g_free(column->values);
    g_free(column->name);
    g_free(column->unit);
    g_free(column->source);
    g_free(column->source_unit);
    g_free(column);
}

void table_free(Table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->columns->len; i++)
        column_free(table_column(table, i), table->rows);
    g_ptr_array_unref(table->columns);
    g_free(table);
}

Column *table_add(Table *table, const char *name, ColumnType type)
{
    Column *column = g_new(Column, 1);
    *column = (Column){.name = g_strdup(name), .type = type};
    if (type == COLUMN_TEXT || type == COLUMN_NAMES) {
        column->texts = g_new0(char *, MAX(table->rows, 1));
    } else {
        column->values = g_new(double, MAX(table->rows, 1));
        for (size_t row = 0; row < table->rows; row++)
            column->values[row] = NAN;
    }
    g_ptr_array_add(table->columns, column);
    return column;
}

Column *table_find(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->columns->len; i++)
        if (g_str_equal(table_column(table, i)->name, name))
            return table_column(table, i);
    return NULL;
}

double *table_numbers(const Table *table, const char *name)
{
    const Column *column = table_find(table, name);
    return column && column->type == COLUMN_NUMBER ? column->values : NULL;
}

void table_remove(Table *table, const char *name)
{
    Column *column = table_find(table, name);
    if (column && g_ptr_array_remove(table->columns, column))
        column_free(column, table->rows);
}
