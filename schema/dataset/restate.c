/* Changing how a part was read: the reader's options, and the meaning of columns that are stored. */
#include "schema/dataset/internal.h"

/* A new string of the header that the value of a col.NAME stands for. A column without one is its number. */
static char *header_meant(const DatasetPart *part, const json_t *value)
{
    g_autofree char *text = json_is_integer(value)
                                ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                                : g_strdup(json_string_value(value));
    const json_t *headers = json_object_get(part->reading, "headers");
    guint64 number = 0;
    if (!text || !g_ascii_string_to_unsigned(text, 10, 1, MAX_TABLE_COLUMNS, &number, NULL) ||
        number > json_array_size(headers))
        return text ? g_steal_pointer(&text) : g_strdup("");
    const json_t *header = json_array_get(headers, number - 1);
    size_t twins = 0;
    for (size_t i = 0; i < json_array_size(headers); i++)
        twins += json_equal(header, json_array_get(headers, i));
    return twins == 1 ? g_strdup(json_string_value(header)) : g_steal_pointer(&text);
}

/* Sets an option. A col.NAME ends those that spoke of the same column, or of the same quantity. */
static void set_option(json_t *options, const DatasetPart *part, const char *name, json_t *value)
{
    const size_t prefix = strlen(STATED_PREFIX);
    if (json_is_empty_text(value)) {
        json_object_del(options, name);
        return;
    }
    g_autofree char *header = header_meant(part, value);
    const char *other = NULL;
    json_t *other_value = NULL;
    void *next = NULL;
    json_object_foreach_safe(options, next, other, other_value)
    {
        if (!g_str_has_prefix(name, STATED_PREFIX) || !g_str_has_prefix(other, STATED_PREFIX))
            continue;
        g_autofree char *other_header = header_meant(part, other_value);
        QuantityId quantity = quantity_named(name + prefix).quantity;
        if (heading_is_called(header, other_header) ||
            (quantity && quantity == quantity_named(other + prefix).quantity))
            json_object_del(options, other);
    }
    json_object_set(options, name, value);
}

json_t *part_revised_options(const DatasetPart *part, json_t *changes)
{
    json_t *options = json_copy(part->options), *value = NULL;
    const char *name = NULL;
    json_object_foreach(changes, name, value) set_option(options, part, name, value);
    /* Changes that contradict each other are for the reader to refuse. */
    json_object_foreach(changes, name, value) if (!json_is_empty_text(value))
        json_object_set(options, name, value);
    return options;
}

json_t *dataset_reading_options(const Dataset *dataset)
{
    json_t *options = json_object(), *value = NULL;
    const char *name = NULL;
    for (const DatasetPart *part = dataset_part(dataset, 0); part <= last_part(dataset); part++)
        json_object_foreach(part->options, name, value)
        {
            g_autofree char *header =
                g_str_has_prefix(name, STATED_PREFIX) ? header_meant(part, value) : NULL;
            g_autoptr(json_t) meant = header ? json_string(header) : json_incref(value);
            set_option(options, part, name, meant);
        }
    return options;
}

void warnings_forget(Dataset *dataset, const char *text, const char *other_text)
{
    for (const DatasetPart *part = dataset_part(dataset, 0); part <= last_part(dataset); part++) {
        json_t *warnings = json_object_get(part->reading, "warnings");
        for (size_t i = json_array_size(warnings); i-- > 0;) {
            const char *warning = json_string_value(json_array_get(warnings, i));
            if (warning && strstr(warning, text) && strstr(warning, other_text))
                json_array_remove(warnings, i);
        }
    }
}

void dataset_recall_reading(Dataset *dataset, const json_t *document)
{
    json_t *reading = dataset_part(dataset, 0)->reading;
    if (json_object_size(reading) > 0)
        return;
    static const char *const members[] = {"headers", "ignored_columns", "dialect", "warnings"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(reading, members[i], json_deep_copy(json_object_get(document, members[i])));
    json_object_set_new(reading, "samples", json_array());
    /* These are found anew. */
    static const char *const repeated[] = {"This is a sweep", "The efficiency is above",
                                           "Far above the full-load", "BSFC follows from",
                                           " column was found"};
    for (size_t i = 0; i < COUNT_OF(repeated); i++)
        warnings_forget(dataset, repeated[i], "");
}

/* Takes a column back to the file's numbers, and gives it a name that is another meaning or none. */
static void rename_column(Table *table, Column *column, const char *name)
{
    Meaning before = quantity_named(column->name), after = quantity_named(name);
    double factor =
        before.claim == CLAIM_CANONICAL ? unit_of_symbol(before.quantity, column->source_unit)->factor : 1;
    double new_factor = after.unit ? after.unit->factor : 1;
    column_own(column, table->rows);
    for (size_t row = 0; factor != new_factor && row < table->rows; row++)
        column->values[row] = column->values[row] / factor * new_factor;
    if (after.unit) {
        g_free(column->source_unit);
        column->source_unit = g_strdup(after.unit->symbol);
    }
    g_free(column->unit);
    column->unit = after.unit ? NULL : g_strdup(column->source_unit);
    g_free(column->name);
    column->name = g_strdup(name_canonical(name));
}

void set_column_aside(Table *table, Column *column, const Table *taken)
{
    g_autofree char *stem = heading_snake_case(column->source ? column->source : column->name),
                    *name = g_strdup(stem);
    for (size_t copy = 2; !*name || table_find(table, name) || table_find(taken, name) ||
                          name_is_reserved(name) || quantity_named(name).claim;
         copy++) {
        g_free(name);
        name = g_strdup_printf("%s_%zu", *stem ? stem : "column", copy);
    }
    rename_column(table, column, name);
    column->stated = false;
}

bool dataset_restate(Dataset *dataset, const char *name, const char *header, Report *report)
{
    g_autofree char *option = g_strconcat(STATED_PREFIX, name, NULL);
    if (name_is_reserved(name))
        return report_refuse(report, option,
                             "A data set numbers or marks its rows with \"%s\". Choose another name.", name);
    g_autoptr(json_t) value = json_string(header);
    Meaning meaning = quantity_named(name);
    bool found = false;
    for (DatasetPart *part = dataset_part(dataset, 0); part <= last_part(dataset); part++) {
        g_autofree char *meant = header_meant(part, value);
        Table *table = part->measured;
        Column *column = column_called(table, meant);
        if (!column || !column->source || (column->texts && meaning.quantity))
            continue;
        Column *holder = table_find(table, name_canonical(name));
        if (holder && holder != column && !holder->source)
            table_remove(table, holder->name);
        else if (holder && holder != column)
            set_column_aside(table, holder, table);
        rename_column(table, column, name);
        column->stated = found = true;
        set_option(part->options, part, option, value);
        g_autofree char *quoted = g_strdup_printf("\"%.60s\"", column->source);
        warnings_forget(dataset, quoted, "gives no unit");
        warnings_forget(dataset, quoted, "was read in");
    }
    return found ||
           report_refuse(
               report, option,
               "%s cannot name \"%.60s\". Give the header of one of the data set's columns of numbers.",
               option, header);
}
