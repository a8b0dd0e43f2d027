#include "schema/table.h"

#include "base/memory.h"
#include "schema/quantity.h"

#include <math.h>

enum { TEXT_BLOCK_BYTES = 4096 };

const char *column_unit(const Column *column)
{
    return column->unit ? column->unit : unit_of_name(column->name);
}

bool column_varies(const Column *column, size_t rows)
{
    double first = NAN;
    for (size_t row = 0; column && column->values && row < rows; row++) {
        if (islessgreater(column->values[row], first))
            return true;
        first = isnan(first) ? column->values[row] : first;
    }
    return false;
}

void column_own(Column *column, size_t rows)
{
    if (column->borrowed) {
        memory_take(column->charged = rows * sizeof *column->values);
        column->values = g_memdup2(column->values, MAX(rows, 1) * sizeof *column->values);
        column->texts = g_memdup2(column->texts, MAX(rows, 1) * sizeof *column->texts);
    }
    column->borrowed = false;
}

static void column_free(void *pointer)
{
    Column *column = pointer;
    if (!column->borrowed) {
        memory_refund(column->charged);
        g_free(column->texts);
        g_free(column->values);
    }
    g_free(column->name);
    g_free(column->unit);
    g_free(column->source);
    g_free(column->source_unit);
    g_free(column);
}

static bool refuse_size(Fault *fault, int limit, const char *things, const char *remedy)
{
    return fault_set(fault, FAULT_UNUSABLE, "The table has more than %d %s, which is the limit. %s", limit,
                     things, remedy);
}

bool table_check_size(size_t rows, size_t columns, Fault *fault)
{
    if (rows > MAX_TABLE_ROWS)
        return refuse_size(fault, MAX_TABLE_ROWS, "rows", "Average or thin out the samples.");
    if (columns > MAX_TABLE_COLUMNS)
        return refuse_size(fault, MAX_TABLE_COLUMNS, "columns", "Leave out those that are not needed.");
    return rows * columns <= MAX_TABLE_CELLS ||
           refuse_size(fault, MAX_TABLE_CELLS, "cells", "Leave out the columns that are not needed.");
}

Table *table_new(size_t rows)
{
    Table *table = g_new(Table, 1);
    *table = (Table){rows, g_ptr_array_new_with_free_func(column_free), g_string_chunk_new(TEXT_BLOCK_BYTES)};
    return table;
}

/* The copy borrows the cells. */
static Column *append_copy(Table *table, const Column *other)
{
    Column *column = g_memdup2(other, sizeof *other);
    column->name = g_strdup(other->name);
    column->unit = g_strdup(other->unit);
    column->source = g_strdup(other->source);
    column->source_unit = g_strdup(other->source_unit);
    column->borrowed = true;
    g_ptr_array_add(table->columns, column);
    return column;
}

Table *table_view(const Table *table)
{
    Table *view = table_new(table->rows);
    for (size_t i = 0; i < table->columns->len; i++)
        append_copy(view, table_column(table, i));
    return view;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->columns);
    g_string_chunk_free(table->strings);
    g_free(table);
}

Column *table_add_like(Table *table, const Column *other)
{
    Column *column = append_copy(table, other);
    bool is_text = column->type == COLUMN_TEXT || column->type == COLUMN_NAMES;
    column->borrowed = false;
    memory_take(column->charged = table->rows * sizeof *column->values);
    column->texts = is_text ? g_new0(const char *, MAX(table->rows, 1)) : NULL;
    column->values = is_text ? NULL : g_new(double, MAX(table->rows, 1));
    for (size_t row = 0; !is_text && row < table->rows; row++)
        column->values[row] = NAN;
    return column;
}

Column *table_add(Table *table, const char *name, ColumnType type)
{
    return table_add_like(table, &(Column){.name = (char *)name, .type = type});
}

const char *table_text(Table *table, const char *text)
{
    memory_take(text ? strlen(text) + 1 : 0);
    return text ? g_string_chunk_insert(table->strings, text) : NULL;
}

Column *table_find(const Table *table, const char *name)
{
    for (size_t i = 0; name && i < table->columns->len; i++)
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
    g_ptr_array_remove(table->columns, table_find(table, name));
}

void table_remove_rows(Table *table, const bool *unwanted)
{
    if (table->rows == 0 || !memchr(unwanted, true, table->rows))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        Column *column = table_column(table, i);
        column_own(column, table->rows);
        kept = 0;
        for (size_t row = 0; row < table->rows; row++) {
            if (column->texts)
                column->texts[kept] = column->texts[row];
            else
                column->values[kept] = column->values[row];
            kept += !unwanted[row];
        }
    }
    table->rows = kept;
}

GStrv table_names(const Table *table)
{
    GStrv names = g_new0(char *, table->columns->len + 1);
    for (size_t i = 0; i < table->columns->len; i++)
        names[i] = g_strdup(table_column(table, i)->name);
    return names;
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
