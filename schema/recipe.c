#include "schema/recipe.h"

static const char *const type_names[] = {
    [PARAM_INTEGER] = "integer", [PARAM_REAL] = "number",       [PARAM_FLAG] = "boolean",
    [PARAM_CHOICE] = "choice",   [PARAM_INTEGERS] = "integers", [PARAM_INPUT] = "input",
};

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

bool recipe_read(Fields *fields, const Measurements *data, Recipe *recipe)
{
    g_autofree const char **names = g_new0(const char *, method_count() + 1);
    for (size_t i = 0; i < method_count(); i++)
        names[i] = method_at(i)->name;
    const Method *method = method_at((size_t)fields_choice(fields, "method", names, 0));
    *recipe = (Recipe){.method = method, .params = method_defaults(method)};
    Fields params = fields_object(fields, "params");
    for (size_t i = 0; i < method->param_count; i++)
        read_param(&params, &method->params[i], data, &recipe->params.at[i]);
    return fields_finish(&params);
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
