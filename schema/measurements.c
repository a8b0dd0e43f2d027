#include "schema/measurements.h"

#include "engine/model/model.h"
#include "schema/operations/predict.h"
#include "schema/quantity.h"

static GStrv without(char *const *names, char *const *unwanted)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *names; names++)
        if (!unwanted || !g_strv_contains((const char *const *)unwanted, *names))
            g_strv_builder_add(kept, *names);
    return g_strv_builder_end(kept);
}

GStrv inputs_all(const Dataset *dataset, char *const *targets)
{
    g_auto(GStrv) all = dataset_all_inputs(dataset);
    return without(all, targets);
}

GStrv inputs_read(Fields *fields, const Dataset *dataset, char *const *targets)
{
    g_auto(GStrv) named = fields_names(fields, "inputs", MAX_INPUTS);
    if (fields->fault->kind != FAULT_NONE)
        return NULL;
    if (names_are_all(named))
        return inputs_all(dataset, targets);
    /* A header will do, such as load_w for the column that became power_kw. */
    for (char **name = named; name && *name; name++) {
        const Column *column = column_called(dataset->table, *name);
        if (column) {
            g_free(*name);
            *name = g_strdup(column->name);
        }
    }
    if (named)
        return g_steal_pointer(&named);
    if (dataset->inputs)
        return without(dataset->inputs, targets);
    g_autofree char *settings = dataset->settings ? g_strjoinv(", ", dataset->settings) : g_strdup("");
    fields_refuse(
        fields, "inputs",
        "is required: the data set is a sweep of settings (%.600s), and a map of their average would "
        "mislead. List the inputs, or give \"all\".",
        settings);
    return NULL;
}

/* Whether a column is the fuel in another form, so that a model of BSFC answers for it. */
static bool follows_from_bsfc(const char *name)
{
    return name_family(name) == FAMILY_FUEL && quantity_named(name).quantity != QUANTITY_BSFC;
}

GStrv dataset_targets(const Dataset *dataset, char *const *inputs)
{
    const Table *table = dataset->table;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    bool has_bsfc = table_numbers(table, "bsfc_g_kwh"), has_flow = table_numbers(table, "fuel_g_h");
    if (has_bsfc || has_flow)
        g_strv_builder_add(names, has_bsfc ? "bsfc_g_kwh" : "fuel_g_h");
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column(table, i);
        if (column->role == ROLE_RESPONSE && column->type == COLUMN_NUMBER &&
            column_varies(column, table->rows) &&
            quantities[heading_meaning(column->name, "").quantity].family != FAMILY_FUEL)
            g_strv_builder_add(names, column->name);
    }
    g_auto(GStrv) all = g_strv_builder_end(names);
    return without(all, inputs);
}

bool targets_check(Fields *fields, GStrv targets)
{
    size_t count = g_strv_length(targets);
    if (count == 0 || count > MAX_RESPONSES)
        return fields_refuse(fields, "targets", "must name from 1 to %d columns, not %zu.", MAX_RESPONSES,
                             count);
    for (size_t i = 0; i < count; i++) {
        char *name = targets[i];
        if (g_strv_contains((const char *const *)targets + i + 1, name))
            return fields_refuse(fields, "targets", "name %.100s twice.", name);
        if (follows_from_bsfc(name) && g_strv_contains((const char *const *)targets, "bsfc_g_kwh"))
            return fields_refuse(fields, "targets",
                                 "need not name %.100s: it follows from BSFC. Leave it out.", name);
        for (IntervalPart part = PART_LOW; part < PART_COUNT; part++) {
            g_autofree char *end = interval_part_name(name, part);
            if (g_strv_contains((const char *const *)targets, end))
                return fields_refuse(
                    fields, "targets",
                    "cannot have both %.100s and %.100s, which is an end of its interval in answers. "
                    "Leave one out, or rename it with col.NAME.",
                    name, end);
        }
        if (g_str_equal(name, "bsfc_g_kwh")) {
            memmove(targets + 1, targets, i * sizeof *targets);
            targets[0] = name;
        }
    }
    return true;
}

static const double *find_column(const Table *table, const char *name, const char *pointer, Fault *fault)
{
    const double *values = g_str_equal(name, "source_line") ? NULL : table_numbers(table, name);
    if (values)
        return values;
    if (name_is_reserved(name))
        fault_in_member(fault, pointer, "\"%s\" " RESERVED_REASON ".", name);
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column(table, i);
        if (column->type == COLUMN_NUMBER && !g_str_equal(column->name, "source_line"))
            g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", column->name);
    }
    fault_in_member(
        fault, pointer, "The data set has no column of numbers named \"%.100s\". It has: %.800s.%s", name,
        known->str, input_kind_of(name) == INPUT_BMEP ? " For BMEP, upload it with displacement_l." : "");
    g_strlcpy(fault->column, name, sizeof fault->column);
    return NULL;
}

static bool add_input(Measurements *data, const Table *table, const char *name, Fault *fault)
{
    if (data->inputs == MAX_INPUTS)
        return fault_in_member(fault, "/inputs", "A model takes at most %d inputs. List those that matter.",
                               MAX_INPUTS);
    const double *values = find_column(table, name, "/inputs", fault);
    if (!values)
        return false;
    if (values == data->target || (data->target_is_bsfc && values == data->fuel_g_h))
        return fault_in_member(fault, "/inputs", "%s is what the model predicts, so it cannot be an input.",
                               name);
    for (size_t input = 0; input < data->inputs; input++)
        if (data->x[input] == values)
            return fault_in_member(fault, "/inputs", "The inputs name %s twice.", name);
    Input *input = &data->input[data->inputs];
    g_strlcpy(input->name, name, sizeof input->name);
    g_strlcpy(input->unit, column_unit(table_find(table, name)), sizeof input->unit);
    input->is_response = table_find(table, name)->role == ROLE_RESPONSE;
    input->kind = input_kind_of(name);
    data->x[data->inputs++] = values;
    return true;
}

static FuelAmount fuel_amount_of(const char *name)
{
    QuantityId quantity = quantity_named(name).quantity;
    if (quantity == QUANTITY_FUEL || quantity == QUANTITY_FUEL_VOLUME)
        return FUEL_PER_HOUR;
    if (quantity == QUANTITY_EFFICIENCY)
        return FUEL_AS_EFFICIENCY;
    return quantity == QUANTITY_FUEL_STROKE ? FUEL_PER_STROKE : FUEL_NONE;
}

bool measurements_of(const Dataset *dataset, char *const *inputs, const char *target, Measurements *data,
                     Fault *fault)
{
    const Table *table = dataset->table;
    *data = (Measurements){.rows = table->rows,
                           .target = find_column(table, target, "/target", fault),
                           .target_is_bsfc = g_str_equal(target, "bsfc_g_kwh"),
                           .target_amount = fuel_amount_of(target),
                           .speed_rpm = table_numbers(table, "speed_rpm"),
                           .torque_nm = table_numbers(table, "torque_nm"),
                           .fuel_g_h = table_numbers(table, "fuel_g_h"),
                           .source_line = table_numbers(table, "source_line"),
                           .left_out = dataset->excluded,
                           .engine = &dataset->engine};
    if (!data->target)
        return false;
    data->target_name = table_find(table, target)->name;
    data->target_unit = column_unit(table_find(table, target));
    if (g_str_equal(target, "inside") || g_str_equal(target, "reachable"))
        return fault_in_member(fault, "/target", "Every prediction has a member \"%s\". Rename that column.",
                               target);
    for (; *inputs; inputs++)
        if (!add_input(data, table, *inputs, fault))
            return false;
    return data->inputs > 0 ||
           fault_in_member(fault, "/inputs",
                           "A model needs at least one input that varies. List it in \"inputs\".");
}
