/* A data set's stored form: its parts, what was stated, and what was concluded from them. The table is
 * derived again on loading. Version 1, of release 1.0.0, held the table instead of the parts. */
#include "schema/dataset/internal.h"

#include <math.h>

enum { DATASET_MAGIC = 0x54455344 /* "DSET" */, TABLE_MAGIC = 0x4c424154 /* "TABL" */, FORMAT_VERSION = 2 };
/* With room for the derived ones. Of those that version 1 left out, there are at most six. */
enum { MAX_COLUMNS = 2 * MAX_TABLE_COLUMNS, MAX_LEFT_OUT = 6 };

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
    archive_count(archive, &size, 0, MAX_COLUMNS);
    if (archive->loading && size > 0)
        *names = g_new0(char *, size);
    for (size_t i = 0; *names && i + 1 < size; i++) {
        string_archive(&(*names)[i], archive);
        if (!archive_require(archive, (*names)[i] != NULL))
            return;
    }
}

/* Whether it holds lines that follow one another, so that the first tells the rest. */
static bool counts_lines(const Column *column, size_t rows)
{
    bool counts = rows > 0 && g_str_equal(column->name, "source_line");
    for (size_t row = 1; counts && row < rows; row++)
        counts = column->values[row] == column->values[0] + (double)row;
    return counts;
}

/* Fills the last column from its first value, or, in version 1, from the columns before it. */
static bool fill_in(const Table *table, Column *column, const Engine *engine)
{
    const double *power = values_of(table, QUANTITY_POWER), *fuel = values_of(table, QUANTITY_FUEL);
    const double *bsfc = values_of(table, QUANTITY_BSFC), *speed = values_of(table, QUANTITY_SPEED);
    const Column *load = column;
    for (QuantityId id = QUANTITY_TORQUE; load == column && id <= QUANTITY_BMEP; id++)
        load = column_of(table, id) ? column_of(table, id) : load;
    InputKind from = input_kind_of(load->name), to = input_kind_of(column->name);
    bool is_lines = g_str_equal(column->name, "source_line");
    double *values = column->values;
    for (size_t row = 0; row < table->rows; row++)
        if (is_lines)
            values[row] = values[0] + (double)row;
        else if (values == fuel && power && bsfc)
            values[row] = bsfc[row] * power[row];
        else if (values == bsfc && power && fuel)
            values[row] = fuel[row] > 0 && power[row] > 0 ? fuel[row] / power[row] : NAN;
        else if (engine && speed && kind_is_load(from) && kind_is_load(to))
            values[row] = engine_convert_load(engine, speed[row], load->values[row], from, to);
        else
            return false;
    return true;
}

static void heading_archive(Column *column, Archive *archive)
{
    bool is_flag = column->type == COLUMN_FLAG;
    archive_flag(archive, &is_flag);
    string_archive(&column->name, archive);
    string_archive(&column->source, archive);
    string_archive(&column->source_unit, archive);
    if (!archive_require(archive, column->name && strlen(column->name) < NAME_SIZE) || !archive->loading)
        return;
    column->type = is_flag ? COLUMN_FLAG : COLUMN_NUMBER;
    if (quantity_named(column->name).claim != CLAIM_CANONICAL)
        column->unit = g_strdup(column->source_unit);
}

/* Column by column, as little-endian float64. `engine` is version 1's, or NULL. */
static void table_archive(Table *table, const Engine *engine, Archive *archive)
{
    size_t columns = table->columns->len, left_out = 0;
    archive_count(archive, &table->rows, 0, MAX_TABLE_ROWS);
    archive_count(archive, &columns, 1, MAX_COLUMNS);
    for (size_t i = 0; i < columns && !archive->failed; i++) {
        bool first_only = !archive->loading && counts_lines(table_column(table, i), table->rows);
        archive_flag(archive, &first_only);
        left_out += first_only;
        size_t bytes = (first_only ? 1 : table->rows) * sizeof(double);
        if (!archive_require(archive,
                             !archive->loading || (bytes <= archive->size && left_out <= MAX_LEFT_OUT)))
            return;
        Column *column = archive->loading ? table_add(table, NULL, COLUMN_NUMBER) : table_column(table, i);
        heading_archive(column, archive);
        archive_bytes(archive, column->values, bytes);
        if (archive->loading && first_only && !archive->failed)
            archive_require(archive, fill_in(table, column, engine));
    }
}

/* Its one part is the whole table. It does not say which facts were stated, but only those differ from their
 * defaults. */
static void load_version_1(Dataset *dataset, Archive *archive)
{
    const Engine *engine = &dataset->engine;
    bool inputs_stated = false;
    string_archive(&dataset->name, archive);
    engine_archive(&dataset->engine, archive);
    names_archive(&dataset->inputs, archive);
    names_archive(&dataset->settings, archive);
    archive_flag(archive, &inputs_stated);
    table_archive(dataset->table = table_new(0), engine, archive);
    if (archive->failed)
        return;
    const double *speed = values_of(dataset->table, QUANTITY_SPEED);
    double lowest = INFINITY;
    for (size_t row = 0; speed && row < dataset->table->rows; row++)
        lowest = speed[row] > 0 ? fmin(lowest, speed[row]) : lowest;
    DatasetPart part = {table_view(dataset->table),
                        {engine->displacement_l, engine->strokes,
                         engine->idle_rpm == lowest ? NAN : engine->idle_rpm, engine->fuel_density_kg_l,
                         engine->fuel_lhv_mj_kg}};
    g_array_append_val(dataset->parts, part);
    dataset->stated_inputs = inputs_stated ? g_strdupv(dataset->inputs) : NULL;
}

static void dataset_archive(Dataset *dataset, Archive *archive)
{
    string_archive(&dataset->name, archive);
    curve_archive(&dataset->engine.full_load, archive);
    curve_archive(&dataset->engine.motoring, archive);
    names_archive(&dataset->stated_inputs, archive);
    names_archive(&dataset->inputs, archive);
    names_archive(&dataset->settings, archive);
    size_t parts = dataset->parts->len;
    archive_count(archive, &parts, 1, MAX_TABLE_ROWS);
    for (size_t i = 0; i < parts && !archive->failed; i++) {
        if (archive->loading)
            g_array_append_vals(dataset->parts, &(DatasetPart){.measured = table_new(0)}, 1);
        DatasetPart *part = dataset_part(dataset, i);
        ARCHIVE_VALUE(archive, part->facts);
        table_archive(part->measured, NULL, archive);
        archive_require(archive, archive->failed || table_numbers(part->measured, "source_line"));
    }
}

static Archive begin_saving(uint32_t magic)
{
    Archive archive = archive_for_saving();
    archive_bytes(&archive, (uint32_t[]){magic, FORMAT_VERSION}, 2 * sizeof magic);
    return archive;
}

static GBytes *saved_bytes(const Archive *archive)
{
    g_autoptr(GBytes) bytes =
        g_bytes_new_with_free_func(archive->output, archive->size, free, archive->output);
    return archive->failed ? NULL : g_steal_pointer(&bytes);
}

GBytes *dataset_save(const Dataset *dataset)
{
    Archive archive = begin_saving(DATASET_MAGIC);
    dataset_archive((Dataset *)dataset, &archive);
    return saved_bytes(&archive);
}

GBytes *table_save(const Table *table)
{
    Archive archive = begin_saving(TABLE_MAGIC);
    table_archive((Table *)table, NULL, &archive);
    return saved_bytes(&archive);
}

static bool derive_again(Dataset *dataset)
{
    Fault fault = {0};
    g_auto(Report) repeated = report_new(&fault);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (size_t i = 0; i < dataset->parts->len; i++)
        g_ptr_array_add(tables, derive_part(dataset_part(dataset, i), &repeated));
    return derive_dataset(dataset, tables, &fault);
}

/* Release 1.0.0 stored a table as a data set. */
static Dataset *load(GBytes *bytes, uint32_t expected_magic, Fault *fault)
{
    g_autoptr(Dataset) dataset = dataset_new();
    Archive archive =
        archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &dataset->arena);
    uint32_t magic = 0, version = 0;
    ARCHIVE_VALUE(&archive, magic);
    ARCHIVE_VALUE(&archive, version);
    if (version == 1 && magic == DATASET_MAGIC)
        load_version_1(dataset, &archive);
    else if (archive_require(&archive, version == FORMAT_VERSION && magic == expected_magic) &&
             magic == TABLE_MAGIC)
        table_archive(dataset->table = table_new(0), NULL, &archive);
    else
        dataset_archive(dataset, &archive);
    bool valid = archive_require(&archive, archive.size == 0) && (dataset->table || derive_again(dataset));
    for (char **input = dataset->inputs; valid && input && *input; input++)
        valid = table_numbers(dataset->table, *input);
    if (valid)
        return g_steal_pointer(&dataset);
    fault_set(fault, FAULT_INTERNAL,
              "The stored data set is damaged, or from a newer version. Upload it again.");
    return NULL;
}

Dataset *dataset_load(GBytes *bytes, Fault *fault)
{
    Dataset *dataset = load(bytes, DATASET_MAGIC, fault);
    if (dataset)
        roles_find(dataset->table);
    return dataset;
}

Table *table_load(GBytes *bytes, Fault *fault)
{
    g_autoptr(Dataset) dataset = load(bytes, TABLE_MAGIC, fault);
    return dataset ? g_steal_pointer(&dataset->table) : NULL;
}
