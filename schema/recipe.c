#include "schema/recipe.h"

#include <math.h>

static const char *const type_names[] = {
    [PARAM_INTEGER] = "integer", [PARAM_REAL] = "number",       [PARAM_FLAG] = "boolean",
    [PARAM_CHOICE] = "choice",   [PARAM_INTEGERS] = "integers", [PARAM_INPUT] = "input",
};

static GStrv without(char *const *names, const char *unwanted)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *names; names++)
        if (g_strcmp0(*names, unwanted) != 0)
            g_strv_builder_add(kept, *names);
    return g_strv_builder_end(kept);
}

GStrv inputs_read(Fields *fields, const Dataset *dataset, const char *target)
{
    g_auto(GStrv) named = fields_names(fields, "inputs", MAX_INPUTS);
    if (fields->fault->kind != FAULT_NONE)
        return NULL;
    if (named && g_strv_length(named) == 1 && g_str_equal(named[0], "all")) {
        g_auto(GStrv) all = dataset_all_inputs(dataset);
        return without(all, target);
    }
    if (named)
        return g_steal_pointer(&named);
    if (dataset->inputs)
        return without(dataset->inputs, target);
    g_autofree char *settings = dataset->settings ? g_strjoinv(", ", dataset->settings) : g_strdup("");
    fields_refuse(
        fields, "inputs",
        "is required: the data set is a sweep of settings (%.600s), and a map of their average would "
        "mislead. List the inputs, or give \"all\".",
        settings);
    return NULL;
}

static const double *find_column(const Table *table, const char *name, const char *pointer, Fault *fault)
{
    const double *values = g_str_equal(name, "source_line") ? NULL : table_numbers(table, name);
    if (values)
        return values;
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

bool measurements_of(const Dataset *dataset, char *const *inputs, const char *target, Measurements *data,
                     Fault *fault)
{
    const Table *table = dataset->table;
    target = target ? target : "bsfc_g_kwh";
    *data = (Measurements){.rows = table->rows,
                           .target = find_column(table, target, "/target", fault),
                           .target_is_bsfc = g_str_equal(target, "bsfc_g_kwh"),
                           .speed_rpm = table_numbers(table, "speed_rpm"),
                           .torque_nm = table_numbers(table, "torque_nm"),
                           .fuel_g_h = table_numbers(table, "fuel_g_h"),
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

static void read_integers(Fields *fields, const Param *param, ParamValue *value)
{
    g_autoptr(GArray) items = fields_numbers(fields, param->name, MAX_PARAM_ITEMS, param->min, param->max);
    if (!items)
        return;
    bool whole = items->len > 0;
    for (value->count = 0; value->count < items->len; value->count++) {
        double item = g_array_index(items, double, value->count);
        value->items[value->count] = (size_t)item;
        whole &= (double)(size_t)item == item;
    }
    if (!whole)
        fields_refuse(fields, param->name, "must be a list of one or more whole numbers.");
}

static int read_input(Fields *fields, const char *name, const Measurements *data)
{
    const char *names[MAX_INPUTS + 1] = {0};
    int load = 0;
    for (size_t input = 0; input < data->inputs; input++) {
        names[input] = data->input[input].name;
        load = kind_is_load(data->input[input].kind) ? (int)input : load;
    }
    return fields_choice(fields, name, names, load);
}

static void read_param(Fields *fields, const Param *param, const Measurements *data, ParamValue *value)
{
    const char *name = param->name;
    switch (param->type) {
    case PARAM_INTEGER:
        value->number = (double)fields_integer(fields, name, (int64_t)value->number, (int64_t)param->min,
                                               (int64_t)param->max);
        break;
    case PARAM_REAL:
        value->number = fields_number(fields, name, value->number, param->min, param->max);
        break;
    case PARAM_FLAG:
        value->number = fields_flag(fields, name, value->number != 0);
        break;
    case PARAM_CHOICE:
        value->number = fields_choice(fields, name, param->choices, (int)value->number);
        break;
    case PARAM_INTEGERS:
        read_integers(fields, param, value);
        break;
    case PARAM_INPUT:
        value->number = read_input(fields, name, data);
        break;
    }
}

bool recipe_read_params(Fields *fields, const Method *method, const Measurements *data, Recipe *recipe)
{
    *recipe = (Recipe){method, method_defaults(method)};
    Fields params = fields_object(fields, "params");
    for (size_t i = 0; i < method->param_count; i++)
        read_param(&params, &method->params[i], data, &recipe->params.at[i]);
    return fields_finish(&params);
}

bool recipe_read(Fields *fields, const Measurements *data, Recipe *recipe)
{
    g_autofree const char **names = g_new0(const char *, method_count() + 1);
    for (size_t i = 0; i < method_count(); i++)
        names[i] = method_at(i)->name;
    return recipe_read_params(fields, method_at((size_t)fields_choice(fields, "method", names, 0)), data,
                              recipe);
}

/* Without `data`, an input is null. */
static json_t *value_json(const Param *param, const ParamValue *value, const Measurements *data)
{
    switch (param->type) {
    case PARAM_INTEGER:
        return json_integer((json_int_t)value->number);
    case PARAM_FLAG:
        return json_boolean(value->number != 0);
    case PARAM_CHOICE:
        return json_string(param->choices[(size_t)value->number]);
    case PARAM_INPUT:
        return json_text_or_null(data && value->number >= 0 ? data->input[(size_t)value->number].name : NULL);
    case PARAM_INTEGERS: {
        json_t *items = json_array();
        for (size_t i = 0; i < value->count; i++)
            json_array_append_new(items, json_integer((json_int_t)value->items[i]));
        return items;
    }
    default:
        return json_number_or_null(value->number);
    }
}

json_t *recipe_params_json(const Recipe *recipe, const Measurements *data)
{
    json_t *object = json_object();
    for (size_t i = 0; i < recipe->method->param_count; i++) {
        const Param *param = &recipe->method->params[i];
        json_object_set_new(object, param->name, value_json(param, &recipe->params.at[i], data));
    }
    return object;
}

static json_t *param_json(const Param *param)
{
    json_t *object =
        json_pack("{ss ss so ss}", "name", param->name, "type", type_names[param->type], "default",
                  value_json(param, &param->default_value, NULL), "help", param->help);
    if (param->type == PARAM_CHOICE)
        json_object_set_new(object, "choices", json_names_or_null((char *const *)param->choices));
    if (param->type == PARAM_INTEGER || param->type == PARAM_INTEGERS || param->type == PARAM_REAL) {
        json_object_set_new(object, "min", json_number_or_null(param->min));
        json_object_set_new(object, "max", json_number_or_null(param->max));
    }
    if (param->type == PARAM_INTEGERS)
        json_object_set_new(object, "max_items", json_integer(MAX_PARAM_ITEMS));
    return object;
}

json_t *method_json(const Method *method)
{
    json_t *params = json_array();
    for (size_t i = 0; i < method->param_count; i++)
        json_array_append_new(params, param_json(&method->params[i]));
    return json_pack("{ss ss sb so}", "name", method->name, "help", method->help, "intervals",
                     method->has_margin, "params", params);
}

static json_t *note_json(const Note *note)
{
    if (note->text)
        return json_text_or_null(note->text);
    if (note->kind == NOTE_NUMBER)
        return json_number_or_null(note->numbers[0]);
    json_t *numbers = json_array();
    for (size_t i = 0; i < note->count; i++)
        json_array_append_new(numbers, json_number_or_null(note->numbers[i]));
    return numbers;
}

json_t *notes_fitted_json(const Notes *notes)
{
    json_t *fitted = json_object();
    for (const Note *note = notes->first; note; note = note->next)
        if (note->kind != NOTE_WARNING)
            json_object_set_new(fitted, note->name, note_json(note));
    return fitted;
}

json_t *notes_warnings_json(const Notes *notes)
{
    json_t *warnings = json_array();
    for (const Note *note = notes->first; note; note = note->next)
        if (note->kind == NOTE_WARNING)
            json_array_append_new(warnings, note_json(note));
    return warnings;
}

bool model_annotate_from(Model *model, const Dataset *dataset, const Measurements *data, const RowSet *rows,
                         const Metrics *validation, Fault *fault)
{
    const Table *table = dataset->table;
    g_autofree char **columns = g_new0(char *, table->columns->len + 1);
    for (size_t i = 0; i < table->columns->len; i++)
        columns[i] = table_column(table, i)->name;
    return model_annotate(model, data, rows, columns, validation, fault);
}

static double metric(const json_t *document, const char *name)
{
    const json_t *value = json_object_get(json_object_get(document, "validation"), name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault)
{
    const Domain *domain = model_domain(model);
    char *inputs[MAX_INPUTS + 1] = {0};
    for (size_t input = 0; input < domain->inputs; input++)
        inputs[input] = (char *)domain->input[input].name;
    Measurements data;
    if (!measurements_of(dataset, inputs, model_response(model, 0)->name, &data, fault))
        return false;
    const json_t *excluded = json_object_get(document, "exclude"); /* rising */
    g_autofree size_t *kept = g_new(size_t, data.rows);
    RowSet rows = {0, kept};
    for (size_t row = 0; row < data.rows; row++)
        if ((size_t)json_integer_value(json_array_get(excluded, row - rows.count)) != row + 1)
            kept[rows.count++] = row;
    Metrics validation = {metric(document, "rmse"), metric(document, "nmse"), metric(document, "mae"),
                          metric(document, "mape_pct"), metric(document, "r2")};
    return model_annotate_from(model, dataset, &data, &rows, &validation, fault);
}
