#include "estimators/method.h"
#include "formats/read/read.h"
#include "tests/fuzz/fuzz.h"

static const char *const option_sets[] = {
    "{}",
    "{\"displacement_l\": 1.5, \"fuel_density_kg_l\": 0.75, \"inputs\": \"all\"}",
    "{\"col.speed_rad_s\": 1, \"col.bmep_kpa\": \"2\", \"col.bsfc_g_kwh\": 3, \"decimal\": \"comma\"}",
    "{\"col.speed_rad_s\": \"ICE.w\", \"col.torque_nm\": \"ICE.T\", \"col.fuel_g_s\": \"ICE.m_dot\"}",
};

/* As predict and cycle read it, and as a curve. */
static void read_as_query(const char *bytes, size_t size)
{
    Fault fault = {0};
    g_auto(Report) report = report_new(&fault);
    g_autoptr(Table) table = read_file(bytes, size, &(ReadOptions){.verbatim = size % 2}, &report);
    require(!table == (fault.kind != FAULT_NONE));
    Fields none = fields_of_json(NULL, &fault);
    g_autoptr(Dataset) dataset = dataset_begin(&none, NULL, false);
    if (table)
        dataset_add_curve(dataset, table, false, &report);
}

static void check_values(const Table *table)
{
    const double *bsfc = table_numbers(table, "bsfc_g_kwh"), *fuel = table_numbers(table, "fuel_g_h");
    for (size_t row = 0; row < table->rows; row++)
        require(!(bsfc && bsfc[row] <= 0) && !(fuel && fuel[row] < 0));
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column(table, i);
        require(table_find(table, column->name) == column && g_utf8_validate(column->name, -1, NULL));
        for (size_t row = 0; column->values && row < table->rows; row++)
            require(!isinf(column->values[row]));
    }
}

static Dataset *build(const char *bytes, size_t size, const char *option_set, const Dataset *base)
{
    Fault fault = {0};
    g_autoptr(json_t) members = json_loads(option_set, 0, NULL);
    Fields fields = fields_of_json(members, &fault);
    g_autoptr(Dataset) dataset = dataset_begin(&fields, base, false);
    dataset_take_choices(dataset, &fields, base);
    g_auto(ReadOptions) options = {.measurements = true, .inputs = dataset->stated_inputs};
    read_options_take(&options, &fields);
    g_auto(Report) report = report_new(&fault);
    Table *table = read_file(bytes, size, &options, &report);
    if (table)
        dataset_add_part(dataset, table, members, &report);
    bool built = table && dataset_finish(dataset, base, &report);
    require(built == (fault.kind == FAULT_NONE) && fault.kind != FAULT_INTERNAL);
    if (!built)
        return NULL;
    check_values(dataset->table);
    json_decref(dataset_document(dataset, &report));
    return g_steal_pointer(&dataset);
}

GBytes *upload(const char *bytes, size_t size, size_t options)
{
    read_as_query(bytes, size);
    const char *option_set = option_sets[options % COUNT_OF(option_sets)];
    g_autoptr(Dataset) dataset = build(bytes, size, option_set, NULL);
    if (!dataset)
        return NULL;
    GBytes *stored = dataset_save(dataset);
    Fault fault = {0};
    g_autoptr(Dataset) loaded = dataset_load(stored, &fault);
    require(loaded);
    dataset_free(build(bytes, size, option_set, loaded));
    return stored;
}
