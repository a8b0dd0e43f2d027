#include "schema/operations/names.h"

#include "schema/dataset.h"
#include "schema/quantity.h"

Binding name_bind(const Domain *domain, const char *name)
{
    for (size_t input = 0; input < domain->inputs; input++)
        if (g_str_equal(domain->input[input].name, name))
            return (Binding){variable_of_input(domain, input), 1};
    Meaning meaning = quantity_named(name);
    const char *canonical = name_canonical(name);
    Input like = {.kind = input_kind_of(canonical)};
    g_strlcpy(like.name, canonical, sizeof like.name);
    Binding binding = {variable_find(domain, &like), meaning.unit ? meaning.unit->factor : 1};
    if (binding.variable != NO_VARIABLE || !g_str_has_prefix(name, GIVEN_PREFIX))
        return binding;
    like = (Input){.kind = INPUT_OTHER};
    g_strlcpy(like.name, name + strlen(GIVEN_PREFIX), sizeof like.name);
    size_t setting = variable_find(domain, &like);
    return (Binding){setting >= FIRST_SETTING ? setting : NO_VARIABLE, 1};
}

Input variable_describe(const Domain *domain, size_t variable)
{
    if (variable >= FIRST_SETTING)
        return domain->input[variable - FIRST_SETTING];
    Input input = {.kind = (InputKind)variable};
    g_strlcpy(input.name, input_kind_name(input.kind), sizeof input.name);
    g_strlcpy(input.unit, unit_of_name(input.name), sizeof input.unit);
    return input;
}

Limit variable_range(size_t variable)
{
    return (Limit){variable == INPUT_SPEED ? 0 : -LARGEST_VALUE, LARGEST_VALUE};
}

char *domain_input_names(const Domain *domain)
{
    GString *names = g_string_new(NULL);
    for (size_t input = 0; input < domain->inputs; input++)
        g_string_append_printf(names, "%s%s", input > 0 ? ", " : "", domain->input[input].name);
    return g_string_free(names, FALSE);
}

bool domain_check_load(const Domain *domain, InputKind form, bool speed_given, Fault *fault)
{
    InputKind own = domain_load_form(domain);
    if (form == own || own == INPUT_OTHER)
        return true;
    const char *name = input_kind_name(form), *own_name = input_kind_name(own);
    if ((form == INPUT_BMEP || own == INPUT_BMEP) && isnan(domain->engine.displacement_l))
        return fault_in_cell(fault, FAULT_UNUSABLE, 0, name,
                             "Turning %s into the model's %s takes a displacement. Give %s, or upload the "
                             "data set with displacement_l.",
                             name, own_name, own_name);
    bool has_speed = speed_given || domain->speed_input != NO_INPUT || !isnan(domain->fixed_speed_rpm);
    return has_speed || (form != INPUT_POWER && own != INPUT_POWER) ||
           fault_in_cell(fault, FAULT_UNUSABLE, 0, name,
                         "Turning %s into the model's %s takes a speed. Give speed_rpm too, or %s.", name,
                         own_name, own_name);
}

/* Two names of one variable, such as torque_nm and torque_lb_ft, cannot stand side by side. */
static bool check_first(Fields *fields, const char *name, bool *seen)
{
    bool first = !*seen;
    *seen = true;
    return first || fields_refuse(fields, name, "is given twice, under two names. Give it once.");
}

bool values_read(Values *values, Fields *fields, const Domain *domain)
{
    bool seen[MAX_VARIABLES] = {0};
    const char *name;
    json_t *member;
    void *next;
    json_object_foreach_safe(fields->object, next, name, member)
    {
        Binding binding = name_bind(domain, name);
        double number = fields_to_number(fields, member);
        /* Text under a setting's name may be an option of that name. */
        if (binding.variable == NO_VARIABLE || json_is_null(member) ||
            (isnan(number) && binding.variable >= FIRST_SETTING))
            continue;
        Limit limit = variable_range(binding.variable);
        if (number < 0 && limit.min == 0)
            return fields_refuse(fields, name, "is %g, and cannot be negative.", number);
        if (!(limit.min <= number && number <= limit.max))
            return fields_refuse(fields, name, "must be a number from %g to %g.", limit.min, limit.max);
        if (!check_first(fields, name, &seen[binding.variable]))
            return false;
        values->of[binding.variable] = number * binding.factor;
        json_object_del(fields->object, name);
    }
    return fields->fault->kind == FAULT_NONE;
}

/* To fix a result, or a load that is no input, would ask for something that is not done. */
static bool is_unused_column(const Domain *domain, const Model *model, const char *name)
{
    for (size_t response = 0; model && response < model_response_count(model); response++)
        if (g_str_equal(model_response(model, response)->name, name))
            return false;
    return domain_has_column(domain, name) && name_family(name) == FAMILY_NONE;
}

bool values_finish(Fields *fields, const Domain *domain, const Model *model)
{
    const char *name;
    json_t *member;
    void *next;
    json_object_foreach_safe(fields->object, next, name, member)
    {
        if (fields_was_asked(fields, name))
            continue;
        bool is_variable = name_bind(domain, name).variable != NO_VARIABLE;
        if (is_variable && !json_is_null(member))
            return fields_refuse(fields, name, "must be a number.");
        if (is_variable || is_unused_column(domain, model, name))
            json_object_del(fields->object, name);
    }
    /* A refusal lists what was asked for. */
    for (size_t input = 0; input < domain->inputs; input++)
        fields_take(fields, domain->input[input].name);
    return fields_finish(fields);
}

static double end_or(const json_t *end, double factor, double open)
{
    return json_is_null(end) ? open : json_is_number(end) ? json_number_value(end) * factor : NAN;
}

bool bounds_read(Limits *bounds, Fields *parent, const Domain *domain)
{
    Fields fields = fields_object(parent, "bounds");
    bool seen[MAX_VARIABLES] = {0};
    const char *name;
    json_t *pair;
    json_object_foreach(fields.object, name, pair)
    {
        Binding binding = name_bind(domain, name);
        if (binding.variable == NO_VARIABLE) {
            g_autofree char *inputs = domain_input_names(domain);
            return fields_refuse(&fields, name, "is unknown. The inputs are: %.800s.", inputs);
        }
        if (json_is_null(pair))
            continue;
        Limit limit = {end_or(json_array_get(pair, 0), binding.factor, -INFINITY),
                       end_or(json_array_get(pair, 1), binding.factor, INFINITY)};
        if (json_array_size(pair) != 2 || !(limit.min <= limit.max))
            return fields_refuse(&fields, name, "must be [least, most], in that order. Either may be null.");
        if (!check_first(&fields, name, &seen[binding.variable]))
            return false;
        bounds->of[binding.variable] = limit;
    }
    return parent->fault->kind == FAULT_NONE;
}

bool restriction_read(Restriction *restriction, Fields *body, const Domain *domain, const Model *model)
{
    *restriction = (Restriction){values_none(), limits_none()};
    Fields fixed = fields_object(body, "fixed");
    return values_read(&restriction->fixed, &fixed, domain) && values_finish(&fixed, domain, model) &&
           bounds_read(&restriction->bounds, body, domain);
}

bool restriction_limits(const Restriction *restriction, const Domain *domain, const char *pointer,
                        Limits *limits, Fault *fault)
{
    for (size_t variable = 0; variable < MAX_VARIABLES; variable++) {
        double fixed = restriction->fixed.of[variable];
        Limit bound = restriction->bounds.of[variable];
        limits->of[variable] = (Limit){fmax(fixed, bound.min), fmin(fixed, bound.max)};
    }
    size_t fixed_loads = 0;
    for (InputKind form = INPUT_TORQUE; variable_is_load(form); form++) {
        fixed_loads += limit_is_fixed(limits->of[form]);
        if (!limit_is_open(limits->of[form]) && !domain_check_load(domain, form, false, fault))
            return false;
    }
    return fixed_loads <= 1 ||
           fault_in_member(fault, pointer,
                           "At %s the load is fixed twice. Give one of torque_nm, power_kw and bmep_bar.",
                           pointer);
}
