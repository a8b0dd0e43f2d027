#include "formats/write/points.h"

#include "base/memory.h"
#include "formats/read/number.h"

#include <math.h>

/* Room for `size` more bytes, which may be written directly until `keep_up_to` says where they end. */
static char *make_room(GString *out, size_t size)
{
    size_t length = out->len;
    if (length + size >= out->allocated_len) {
        g_string_set_size(out, length + size);
        out->len = length;
    }
    return out->str + length;
}

static void keep_up_to(GString *out, char *end)
{
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static char *value_write(char *out, double value, ColumnType type, Syntax syntax)
{
    if (!isfinite(value))
        return syntax == SYNTAX_JSON ? stpcpy(out, "null") : out;
    if (type == COLUMN_FLAG)
        return value != 0 ? stpcpy(out, "true") : stpcpy(out, "false");
    return number_write(out, value);
}

void values_append(GString *out, const double *values, size_t count, ColumnType type, Syntax syntax)
{
    for (size_t index = 0; index < count; index++) {
        char *end = make_room(out, 1 + NUMBER_ROOM);
        if (index > 0)
            *end++ = ',';
        keep_up_to(out, value_write(end, values[index], type, syntax));
    }
}

void text_append_csv(GString *out, const char *text)
{
    if (!text)
        return;
    /* Some spreadsheets also split at semicolons and tabs. */
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    const char *start = text + strspn(text, " \t\r\n");
    /* A spreadsheet would take it for a formula, unless it is a number with its sign. */
    if (*start && strchr("=+-@", *start) && !number_is_possible(text))
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static void names_append_json(GString *out, const char *list)
{
    g_auto(GStrv) names = list ? g_strsplit(list, ",", -1) : NULL;
    g_autoptr(json_t) array = json_names_or_null(names);
    json_append(out, array);
}

GStrv table_distinct_names(const Table *table, const char *const *reserved)
{
    size_t count = table->columns->len;
    GStrv names = g_new0(char *, count + 1);
    for (size_t index = count; index-- > 0;) {
        GString *name = g_string_new(table_column(table, index)->name);
        while (g_strv_contains((const char *const *)names + index + 1, name->str) ||
               (reserved && g_strv_contains(reserved, name->str)))
            g_string_prepend(name, GIVEN_PREFIX);
        names[index] = g_string_free(name, FALSE);
    }
    return names;
}

/* What stands before each column's cell: a comma after the first, and in JSON the name. */
static GPtrArray *cell_prefixes(const Table *table, Syntax syntax)
{
    GPtrArray *prefixes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_auto(GStrv) names = table_distinct_names(table, NULL);
    for (size_t index = 0; index < table->columns->len; index++) {
        GString *prefix = g_string_new(index > 0 ? "," : "");
        if (syntax == SYNTAX_JSON) {
            json_append_text(prefix, names[index]);
            g_string_append_c(prefix, ':');
        }
        g_ptr_array_add(prefixes, g_string_free_to_bytes(prefix));
    }
    return prefixes;
}

/* False if the budget of memory is refused, which makes the text void. */
static bool row_append(GString *out, const Table *table, size_t row, const GPtrArray *prefixes, Syntax syntax)
{
    size_t start = out->len;
    for (size_t index = 0; index < table->columns->len; index++) {
        const Column *column = table_column(table, index);
        size_t size;
        const char *prefix = g_bytes_get_data(prefixes->pdata[index], &size);
        char *end = mempcpy(make_room(out, size + NUMBER_ROOM), prefix, size);
        if (column->type == COLUMN_NUMBER || column->type == COLUMN_FLAG) {
            keep_up_to(out, value_write(end, column->values[row], column->type, syntax));
            continue;
        }
        keep_up_to(out, end);
        if (syntax == SYNTAX_CSV)
            text_append_csv(out, column->texts[row]);
        else if (column->type == COLUMN_NAMES)
            names_append_json(out, column->texts[row]);
        else
            json_append_text(out, column->texts[row]);
    }
    return memory_charge(out->len - start);
}

static void objects_append(GString *out, const Table *table, size_t first, size_t end)
{
    g_autoptr(GPtrArray) prefixes = cell_prefixes(table, SYNTAX_JSON);
    for (size_t row = first; row < end; row++) {
        if (row > first)
            g_string_append_c(out, ',');
        g_string_append_c(out, '{');
        if (!row_append(out, table, row, prefixes, SYNTAX_JSON))
            return;
        g_string_append_c(out, '}');
    }
}

void members_append_json(GString *out, const Table *table, size_t row)
{
    g_autoptr(GPtrArray) prefixes = cell_prefixes(table, SYNTAX_JSON);
    row_append(json_key(out, NULL), table, row, prefixes, SYNTAX_JSON);
}

void point_append_json(GString *out, const Table *table, size_t row)
{
    objects_append(out, table, row, row + 1);
}

void points_append_json(GString *out, const Table *table, size_t first, size_t end)
{
    g_string_append_c(out, '[');
    objects_append(out, table, first, end);
    g_string_append_c(out, ']');
}

void points_append_csv(GString *out, const Table *table)
{
    g_auto(GStrv) names = table_distinct_names(table, NULL);
    for (size_t index = 0; names[index]; index++)
        text_append_csv(g_string_append(out, index > 0 ? "," : ""), names[index]);
    g_string_append_c(out, '\n');
    g_autoptr(GPtrArray) prefixes = cell_prefixes(table, SYNTAX_CSV);
    for (size_t row = 0; row < table->rows; row++) {
        if (!row_append(out, table, row, prefixes, SYNTAX_CSV))
            return;
        g_string_append_c(out, '\n');
    }
}

size_t points_json_within(const Table *table, size_t bytes)
{
    size_t row_bytes = strlen("{},");
    for (size_t index = 0; index < table->columns->len; index++)
        row_bytes += strlen(table_column(table, index)->name) + strlen("\"\":-1.2345678901234567e-100,");
    return MAX(bytes / row_bytes, 1);
}
