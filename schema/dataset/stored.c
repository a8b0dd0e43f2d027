/* A data set's stored form. Storing takes longer than arithmetic, so a column that follows exactly from
 * others is left out, and rebuilt on loading. */
#include "schema/dataset.h"

#include "schema/quantity.h"

#include <math.h>

enum { FORMAT_MAGIC = 0x54455344 /* "DSET" */, FORMAT_VERSION = 1 };
/* `rebuild` has rules for the lines, three loads, fuel flow and BSFC. */
enum { MAX_COLUMNS = 2 * MAX_TABLE_COLUMNS, MAX_REDUNDANT = 6 };

/* A string on the heap, or NULL. */
static void string_archive(char **text, Archive *archive)
{
    size_t size = *text ? strlen(*text) + 1 : 0;
    archive_count(archive, &size, 0, archive->loading ? archive->size : SIZE_MAX);
    if (archive->loading && size > 0)
        *text = g_malloc0(size);
    if (!*text)
        return;
    archive_bytes(archive, *text, size - 1);
    archive_require(archive, strlen(*text) == size - 1);
}

static void names_archive(GStrv *names, Archive *archive)
{
    size_t size = *names ? g_strv_length(*names) + 1 : 0;
    archive_count(archive, &size, 0, MAX_TABLE_COLUMNS);
    if (archive->loading && size > 0)
        *names = g_new0(char *, size);
    for (size_t i = 0; *names && i + 1 < size; i++) {
        string_archive(&(*names)[i], archive);
        if (!archive_require(archive, (*names)[i] != NULL))
            return;
    }
}

/* NULL unless such a column stands before the column `index`. */
static const double *earlier(const Table *table, size_t index, QuantityId id)
{
    for (size_t i = 0; i < index; i++)
        if (g_str_equal(table_column(table, i)->name, quantities[id].name))
            return table_column(table, i)->values;
    return NULL;
}

static bool rebuild_load(const Dataset *dataset, size_t index, InputKind kind, double *values)
{
    const Table *table = dataset->table;
    const double *speed = earlier(table, index, QUANTITY_SPEED);
    for (QuantityId id = QUANTITY_TORQUE; speed && id <= QUANTITY_BMEP; id++) {
        const double *load = earlier(table, index, id);
        InputKind given = input_kind_of(quantities[id].name);
        for (size_t row = 0; load && row < table->rows; row++)
            values[row] = engine_convert_load(&dataset->engine, speed[row], load[row], given, kind);
        if (load)
            return true;
    }
    return false;
}

/* What the column `index` holds as a rule, given its first value and the columns before it. False if there is
 * no such rule. These rules are part of the format. */
static bool rebuild(const Dataset *dataset, size_t index, double first, double *values)
{
    const Table *table = dataset->table;
    const char *name = table_column(table, index)->name;
    const double *power = earlier(table, index, QUANTITY_POWER), *fuel = earlier(table, index, QUANTITY_FUEL),
                 *bsfc = earlier(table, index, QUANTITY_BSFC);
    if (g_str_equal(name, "source_line"))
        for (size_t row = 0; row < table->rows; row++)
            values[row] = first + (double)row;
    else if (g_str_equal(name, quantities[QUANTITY_FUEL].name) && power && bsfc)
        for (size_t row = 0; row < table->rows; row++)
            values[row] = bsfc[row] * power[row];
    else if (g_str_equal(name, quantities[QUANTITY_BSFC].name) && power && fuel)
        for (size_t row = 0; row < table->rows; row++)
            values[row] = fuel[row] > 0 && power[row] > 0 ? fuel[row] / power[row] : NAN;
    else
        return kind_is_load(input_kind_of(name)) && rebuild_load(dataset, index, input_kind_of(name), values);
    return true;
}

/* Marks the columns that `rebuild` gives back exactly. */
static void find_redundant(const Dataset *dataset, bool *redundant)
{
    const Table *table = dataset->table;
    g_autofree double *rebuilt = g_new(double, table->rows);
    for (size_t i = 0; i < table->columns->len && table->rows > 0; i++) {
        const double *values = table_column(table, i)->values;
        redundant[i] = rebuild(dataset, i, values[0], rebuilt);
        for (size_t row = 0; redundant[i] && row < table->rows; row++)
            redundant[i] = values[row] == rebuilt[row] ? !signbit(values[row]) == !signbit(rebuilt[row])
                                                       : isnan(values[row]) && isnan(rebuilt[row]);
    }
}

static void heading_archive(Column *column, Archive *archive)
{
    bool is_flag = column->type == COLUMN_FLAG;
    archive_flag(archive, &is_flag);
    if (archive->loading && is_flag)
        column->type = COLUMN_FLAG;
    string_archive(&column->name, archive);
    string_archive(&column->source, archive);
    string_archive(&column->source_unit, archive);
    if (archive_require(archive, column->name && strlen(column->name) < NAME_SIZE) && archive->loading &&
        quantity_named(column->name).claim != CLAIM_CANONICAL)
        column->unit = g_strdup(column->source_unit);
}

/* Column by column, as little-endian float64. Of a redundant column, only the first value is kept. */
static void table_archive(Dataset *dataset, bool consume, Archive *archive)
{
    Table *table = dataset->table;
    size_t columns = table->columns->len, rebuilt = 0;
    archive_count(archive, &table->rows, 0, MAX_TABLE_ROWS);
    archive_count(archive, &columns, 1, MAX_COLUMNS);
    bool redundant[MAX_COLUMNS] = {0};
    if (!archive->loading && !archive->failed)
        find_redundant(dataset, redundant);
    for (size_t i = 0; i < columns && !archive->failed; i++) {
        archive_flag(archive, &redundant[i]);
        rebuilt += redundant[i];
        size_t bytes = (redundant[i] ? 1 : table->rows) * sizeof(double);
        if (!archive_require(archive,
                             !archive->loading || (bytes <= archive->size && rebuilt <= MAX_REDUNDANT)))
            return;
        Column *column = archive->loading ? table_add(table, NULL, COLUMN_NUMBER) : table_column(table, i);
        heading_archive(column, archive);
        archive_bytes(archive, column->values, bytes);
        if (archive->loading && redundant[i] && !archive->failed)
            archive_require(archive, rebuild(dataset, i, column->values[0], column->values));
        if (consume)
            g_clear_pointer(&column->values, g_free);
    }
}

static void dataset_archive(Dataset *dataset, bool consume, Archive *archive)
{
    uint32_t magic = FORMAT_MAGIC, version = FORMAT_VERSION;
    ARCHIVE_VALUE(archive, magic);
    ARCHIVE_VALUE(archive, version);
    archive_require(archive, magic == FORMAT_MAGIC && version == FORMAT_VERSION);
    string_archive(&dataset->name, archive);
    engine_archive(&dataset->engine, archive);
    names_archive(&dataset->inputs, archive);
    names_archive(&dataset->settings, archive);
    archive_flag(archive, &dataset->inputs_chosen);
    table_archive(dataset, consume, archive);
}

static GBytes *save(Dataset *dataset, bool consume)
{
    Archive archive = archive_for_saving();
    dataset_archive(dataset, consume, &archive);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(archive.output, archive.size, free, archive.output);
    return archive.failed ? NULL : g_steal_pointer(&bytes);
}

GBytes *dataset_save(const Dataset *dataset)
{
    return save((Dataset *)dataset, false);
}

GBytes *dataset_save_and_free(Dataset *dataset)
{
    GBytes *bytes = save(dataset, true);
    dataset_free(dataset);
    return bytes;
}

Dataset *dataset_load(GBytes *bytes, Fault *fault)
{
    g_autoptr(Dataset) dataset = g_new0(Dataset, 1);
    dataset->table = table_new(0);
    Archive archive =
        archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &dataset->arena);
    dataset_archive(dataset, false, &archive);
    bool valid = archive_require(&archive, archive.size == 0);
    for (char **input = dataset->inputs; valid && input && *input; input++)
        valid = table_numbers(dataset->table, *input);
    if (valid)
        return g_steal_pointer(&dataset);
    fault_set(fault, FAULT_INTERNAL,
              "The stored data set is damaged, or from a newer version. Upload it again.");
    return NULL;
}

GBytes *table_save(const Table *table)
{
    return dataset_save(&(Dataset){.name = "", .table = (Table *)table});
}

Table *table_load(GBytes *bytes, Fault *fault)
{
    g_autoptr(Dataset) dataset = dataset_load(bytes, fault);
    return dataset ? g_steal_pointer(&dataset->table) : NULL;
}
