/* A data set's stored form: its parts, what was stated, and what was concluded from them. The table is
 * derived again on loading. Version 1, of release 1.0.0, held the table instead of the parts. */
#include "schema/dataset/internal.h"

#include <assert.h>
#include <math.h>

enum { DATASET_MAGIC = 0x54455344 /* "DSET" */, TABLE_MAGIC = 0x4c424154 /* "TABL" */, FORMAT_VERSION = 2 };
/* With room for the derived ones. Of those that version 1 left out, there are at most six. */
enum { MAX_COLUMNS = 2 * MAX_TABLE_COLUMNS, MAX_LEFT_OUT = 6 };

/* A column with more is of time stamps or ids, which do not recur. */
enum { MAX_REUSED_TEXTS = 1000 };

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
    assert(values && load->values);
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

/* A column's first byte says how its cells are stored. Version 1 had only the first two. */
typedef enum { CELLS_NUMBERS, CELLS_FIRST_NUMBER, CELLS_TEXTS } CellStorage;

static void heading_archive(Column *column, bool is_version_1, Archive *archive)
{
    bool is_flag = column->type == COLUMN_FLAG;
    archive_flag(archive, &is_flag);
    string_archive(&column->name, archive);
    string_archive(&column->source, archive);
    string_archive(&column->source_unit, archive);
    if (!is_version_1)
        archive_flag(archive, &column->stated);
    if (!archive_require(archive, column->name && strlen(column->name) < NAME_SIZE) || !column->name ||
        !archive->loading)
        return;
    column->type = is_flag && column->values ? COLUMN_FLAG : column->type;
    if (quantity_named(column->name).claim == CLAIM_CANONICAL || g_str_equal(column->name, "source_line"))
        archive_require(archive, column->type == COLUMN_NUMBER);
    else
        column->unit = g_strdup(column->source_unit);
}

/* Each row is the number of its text, from 1, or 0 for a blank. A text follows the first use of its number.
 */
static void texts_save(const Column *column, size_t rows, Archive *archive)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t known = 0;
    for (size_t row = 0; row < rows; row++) {
        char *text = (char *)column->texts[row];
        uint32_t number = text ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, text)) : 0;
        bool is_new = text && !number;
        number = is_new ? ++known : number;
        ARCHIVE_VALUE(archive, number);
        if (is_new)
            string_archive(&text, archive);
        if (is_new && known <= MAX_REUSED_TEXTS)
            g_hash_table_insert(numbers, text, GUINT_TO_POINTER(number));
    }
}

static void texts_load(Table *table, Column *column, Archive *archive)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(texts, NULL);
    for (size_t row = 0; row < table->rows && !archive->failed; row++) {
        uint32_t number = 0;
        ARCHIVE_VALUE(archive, number);
        if (number == texts->len) {
            g_autofree char *text = NULL;
            string_archive(&text, archive);
            g_ptr_array_add(texts, (char *)table_text(table, text));
        }
        column->texts[row] = archive_require(archive, number < texts->len) ? texts->pdata[number] : NULL;
    }
}

/* Column by column, numbers as little-endian float64. `engine` is version 1's, or NULL. */
static void table_archive(Table *table, const Engine *engine, Archive *archive)
{
    size_t columns = table->columns->len, left_out = 0;
    archive_count(archive, &table->rows, 0, MAX_TABLE_ROWS);
    archive_count(archive, &columns, 1, MAX_COLUMNS);
    for (size_t i = 0; i < columns && !archive->failed; i++) {
        Column *column = archive->loading ? NULL : table_column(table, i);
        uint8_t storage = !column                             ? 0
                          : column->texts                     ? CELLS_TEXTS
                          : counts_lines(column, table->rows) ? CELLS_FIRST_NUMBER
                                                              : CELLS_NUMBERS;
        ARCHIVE_VALUE(archive, storage);
        left_out += storage == CELLS_FIRST_NUMBER;
        size_t bytes = storage == CELLS_FIRST_NUMBER
                           ? sizeof(double)
                           : table->rows * (storage == CELLS_TEXTS ? sizeof(uint32_t) : sizeof(double));
        if (!archive_require(archive, column || (storage <= CELLS_TEXTS && bytes <= archive->size &&
                                                 left_out <= MAX_LEFT_OUT)))
            return;
        column =
            column ? column : table_add(table, NULL, storage == CELLS_TEXTS ? COLUMN_TEXT : COLUMN_NUMBER);
        heading_archive(column, engine, archive);
        if (storage != CELLS_TEXTS)
            archive_bytes(archive, column->values, bytes);
        else if (archive->loading)
            texts_load(table, column, archive);
        else
            texts_save(column, table->rows, archive);
        if (archive->loading && storage == CELLS_FIRST_NUMBER && !archive->failed)
            archive_require(archive, fill_in(table, column, engine));
    }
}

/* Version 1 turned a volume flow or an efficiency into a mass flow or BSFC, and kept only its unit. */
static void undo_conversion(Table *table, QuantityId converted, QuantityId given, const Engine *engine)
{
    Column *column = column_of(table, converted);
    if (!column || g_strcmp0(unit_of_symbol(given, column->source_unit)->symbol, column->source_unit) != 0)
        return;
    column_own(column, table->rows);
    for (double *value = column->values; value < column->values + table->rows; value++)
        *value = given == QUANTITY_EFFICIENCY ? 100 * engine_efficiency(engine, *value)
                                              : *value / (1000 * engine->fuel_density_kg_l);
    g_free(column->name);
    column->name = g_strdup(quantities[given].name);
}

/* What was measured, as far as version 1's table tells: a derived column goes, unless it has a value in a row
 * where the given load or fuel has none, and so holds the measurements of a later upload. */
static Table *measured_in_version_1(const Table *table, const Engine *engine)
{
    Table *measured = table_view(table);
    for (QuantityId id = QUANTITY_TORQUE; id <= QUANTITY_BSFC; id++) {
        const Column *column = column_of(table, id);
        bool needed = column && column->source;
        for (size_t row = 0; column && !needed && row < table->rows; row++) {
            needed = !isnan(column->values[row]);
            for (QuantityId other = QUANTITY_TORQUE; other <= QUANTITY_BSFC && needed; other++) {
                const Column *given = column_of(table, other);
                needed = !(given && given->source && quantities[other].family == quantities[id].family &&
                           !isnan(given->values[row]));
            }
        }
        if (!needed)
            table_remove(measured, quantities[id].name);
    }
    undo_conversion(measured, QUANTITY_FUEL, QUANTITY_FUEL_VOLUME, engine);
    undo_conversion(measured, QUANTITY_BSFC, QUANTITY_EFFICIENCY, engine);
    return measured;
}

/* It has one part. It does not say whether the idle speed was stated, so one at the lowest speed was not. */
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
    DatasetPart part = {measured_in_version_1(dataset->table, engine), facts_unstated(), json_object(),
                        json_object(), false};
    part.facts.displacement_l = engine->displacement_l;
    part.facts.strokes = engine->strokes;
    part.facts.idle_rpm = engine->idle_rpm == lowest ? NAN : engine->idle_rpm;
    part.facts.fuel_density_kg_l = engine->fuel_density_kg_l;
    part.facts.fuel_lhv_mj_kg = engine->fuel_lhv_mj_kg;
    g_array_append_val(dataset->parts, part);
    roles_find(dataset, dataset->table);
    dataset->stated_inputs = inputs_stated ? g_strdupv(dataset->inputs) : NULL;
}

/* An object, as text. */
static void json_archive(json_t **object, Archive *archive)
{
    g_autofree char *text = archive->loading ? NULL : json_dumps(*object, JSON_COMPACT);
    string_archive(&text, archive);
    if (archive->loading)
        *object = text ? json_loads(text, 0, NULL) : NULL;
    archive_require(archive, json_is_object(*object));
}

static void statements_archive(Dataset *dataset, Archive *archive)
{
    string_archive(&dataset->name, archive);
    curve_archive(&dataset->engine.full_load, archive);
    curve_archive(&dataset->engine.motoring, archive);
    archive_flag(archive, &dataset->curve_is_bmep[0]);
    archive_flag(archive, &dataset->curve_is_bmep[1]);
    names_archive(&dataset->stated_inputs, archive);
    for (size_t role = 0; role < ROLE_COUNT; role++)
        names_archive(&dataset->stated_roles[role], archive);
    size_t excluded = dataset->stated_exclusions->len;
    archive_count(archive, &excluded, 0, archive->loading ? archive->size / sizeof(double) : SIZE_MAX);
    if (archive->loading)
        g_array_set_size(dataset->stated_exclusions, (guint)excluded);
    archive_bytes(archive, dataset->stated_exclusions->data, excluded * sizeof(double));
}

static bool derive_again(Dataset *dataset)
{
    Fault fault = {0};
    g_auto(Report) repeated = report_new(&fault);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (size_t i = 0; i < dataset->parts->len; i++)
        g_ptr_array_add(tables, derive_part(dataset_part(dataset, i), &dataset->engine.full_load, &repeated));
    return derive_dataset(dataset, tables, &fault);
}

static bool has_lines(const Table *table)
{
    const double *lines = lines_of(table);
    for (size_t row = 0; lines && row < table->rows; row++)
        if (!(lines[row] >= 0 && lines[row] <= UINT32_MAX))
            return false;
    return lines != NULL;
}

static void dataset_archive(Dataset *dataset, Archive *archive)
{
    statements_archive(dataset, archive);
    size_t parts = dataset->parts->len;
    archive_count(archive, &parts, 1, MAX_TABLE_ROWS);
    for (size_t i = 0; i < parts && !archive->failed; i++) {
        if (archive->loading)
            g_array_append_vals(dataset->parts, &(DatasetPart){.measured = table_new(0)}, 1);
        DatasetPart *part = dataset_part(dataset, i);
        ARCHIVE_VALUE(archive, part->facts);
        json_archive(&part->options, archive);
        json_archive(&part->reading, archive);
        table_archive(part->measured, NULL, archive);
        archive_require(archive, archive->failed || has_lines(part->measured));
    }
    if (archive->failed || (archive->loading && !archive_require(archive, derive_again(dataset))))
        return;
    /* What the data showed is kept, so that it does not change with later releases. */
    names_archive(&dataset->inputs, archive);
    names_archive(&dataset->settings, archive);
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        Column *column = table_column(dataset->table, i);
        size_t role = column->role;
        archive_count(archive, &role, 0, ROLE_COUNT - 1);
        if (archive->loading &&
            archive_require(archive, column->values || role == ROLE_NOTE || role == ROLE_GROUP))
            column->role = role;
    }
}

static Archive begin_saving(uint32_t magic)
{
    Archive archive = archive_for_saving();
    archive_bytes(&archive, (uint32_t[]){magic, FORMAT_VERSION}, 2 * sizeof magic);
    return archive;
}

GBytes *saved_bytes(const Archive *archive)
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
    bool valid = archive_require(&archive, archive.size == 0);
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
    return load(bytes, DATASET_MAGIC, fault);
}

Table *table_load(GBytes *bytes, Fault *fault)
{
    g_autoptr(Dataset) dataset = load(bytes, TABLE_MAGIC, fault);
    return dataset ? g_steal_pointer(&dataset->table) : NULL;
}
