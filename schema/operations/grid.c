#include "schema/operations/grid.h"

#include "engine/answers/breakpoints.h"
#include "engine/answers/simulator.h"

typedef struct {
    Grid *grid;
    Fields *fields;
    const GridDefaults *defaults;
    const Domain *domain;
    Arena *arena;
} GridReader;

/* The names of an axis's parameters. */
typedef struct {
    const char *input, *count, *values;
} AxisNames;

static const AxisNames X = {"x", "nx", "x_values"}, Y = {"y", "ny", "y_values"};

bool axis_read_values(Axis *axis, Binding binding, Fields *fields, const char *name, Arena *arena)
{
    Limit range = variable_range(binding.variable);
    g_autoptr(GArray) given = fields_numbers(fields, name, MAX_BREAKPOINTS, range.min, range.max);
    if (!given)
        return false;
    if (given->len == 0)
        return fields_refuse(fields, name, "needs at least one number.");
    double *values = ARENA_UNSET(arena, double, given->len);
    if (!values)
        return fault_no_memory(fields->fault);
    for (guint index = 0; index < given->len; index++) {
        values[index] = g_array_index(given, double, index) * binding.factor;
        if (index > 0 && values[index] <= values[index - 1])
            return fields_refuse(fields, name, "must rise, but %g follows %g.",
                                 values[index] / binding.factor, values[index - 1] / binding.factor);
    }
    axis->count = given->len;
    axis->values = values;
    return true;
}

static bool check_new(const Grid *grid, Fields *fields, const char *parameter, const Input *input)
{
    const Input *earlier = grid_find(grid, input);
    return !earlier ||
           fields_refuse(fields, parameter,
                         "sets what %s sets already. Give each quantity once: as x, as y or fixed.",
                         earlier->name);
}

void grid_fix(Grid *grid, const Domain *domain, const Values *values)
{
    for (size_t variable = 0; variable < MAX_VARIABLES; variable++) {
        if (isnan(values->of[variable]))
            continue;
        grid->fixed[grid->fixed_count] = variable_describe(domain, variable);
        grid->fixed_value[grid->fixed_count++] = values->of[variable];
    }
}

bool grid_read_fixed(Grid *grid, Fields *fields, const Domain *domain)
{
    Values values = values_none();
    if (!values_read(&values, fields, domain))
        return false;
    grid_fix(grid, domain, &values);
    for (const Input *input = grid->fixed; input < grid->fixed + grid->fixed_count; input++)
        if (grid_find(grid, input) != input)
            return check_new(grid, fields, input->name, input);
    return true;
}

/* What the parameter x or y names. */
static Binding named_variable(const GridReader *reader, const AxisNames *names)
{
    const char *name = fields_text(reader->fields, names->input, NULL);
    return name ? name_bind(reader->domain, name) : (Binding){NO_VARIABLE, 1};
}

static bool read_axis_input(const GridReader *reader, const AxisNames *names, Axis *axis)
{
    const char *name = fields_text(reader->fields, names->input, NULL);
    if (!name)
        return true;
    size_t variable = named_variable(reader, names).variable;
    if (variable == NO_VARIABLE) {
        g_autofree char *inputs = domain_input_names(reader->domain);
        return fields_refuse(reader->fields, names->input, "cannot be \"%.100s\". Use one of: %.800s%s.",
                             name, inputs,
                             reader->domain->load_input != NO_INPUT ? ", or another form of the load" : "");
    }
    Input input = variable_describe(reader->domain, variable);
    if (!check_new(reader->grid, reader->fields, names->input, &input))
        return false;
    axis->input = input;
    return true;
}

static bool gives_fuel_by_torque(const Model *model)
{
    const Domain *domain = model_domain(model);
    return model_response(model, 0)->is_bsfc && domain->speed_input != NO_INPUT &&
           domain->load_input != NO_INPUT && domain->max_load[INPUT_TORQUE] > 0;
}

/* Makes an input the axis, unless the axis or the input is taken. */
static void offer(const GridReader *reader, Axis *axis, const Input *input)
{
    if (!axis->input.name[0] && !grid_find(reader->grid, input))
        axis->input = *input;
}

static void choose_default_axes(const GridReader *reader)
{
    const Domain *domain = reader->domain;
    Grid *grid = reader->grid;
    bool y_was_named = grid_has_y(grid);
    Input speed = variable_describe(domain, INPUT_SPEED), torque = variable_describe(domain, INPUT_TORQUE);
    if (domain->speed_input != NO_INPUT)
        offer(reader, &grid->x, &speed);
    if (reader->defaults->span >= SPAN_DRIVING && gives_fuel_by_torque(reader->defaults->model))
        offer(reader, &grid->y, &torque);
    if (domain->load_input != NO_INPUT)
        offer(reader, &grid->y, &domain->input[domain->load_input]);
    for (size_t input = 0; input < domain->inputs; input++) {
        offer(reader, &grid->x, &domain->input[input]);
        offer(reader, &grid->y, &domain->input[input]);
    }
    if (grid_has_y(grid) && isfinite(domain->fixed_speed_rpm))
        offer(reader, &grid->x, &speed);
    if (!grid->x.input.name[0] && !y_was_named) {
        grid->x.input = grid->y.input;
        grid->y.input = (Input){0};
    }
}

static bool check_complete(const GridReader *reader, const Domain *domain)
{
    const Grid *grid = reader->grid;
    for (const Input *input = domain->input; input < domain->input + domain->inputs; input++)
        if (!grid_find(grid, input))
            return fields_refuse(
                reader->fields, input->name,
                "is missing. An input that is neither x nor y needs a value: it was measured "
                "from %g to %g.",
                domain->min[input - domain->input], domain->max[input - domain->input]);
    if (domain->load_input == NO_INPUT)
        return true;
    Input speed = variable_describe(domain, INPUT_SPEED);
    return domain_check_load(domain, grid_find(grid, &domain->input[domain->load_input])->kind,
                             grid_find(grid, &speed) != NULL, reader->fields->fault);
}

bool grid_suits_simulators(const Grid *grid, const Model *model)
{
    return grid_is_speed_by_load(grid) && gives_fuel_by_torque(model);
}

static bool spans_operating_range(const GridReader *reader)
{
    return reader->defaults->span >= SPAN_DRIVING &&
           grid_suits_simulators(reader->grid, reader->defaults->model);
}

static Limit default_range(const GridReader *reader, const Input *input, size_t count)
{
    const Domain *domain = reader->domain;
    if (kind_is_load(input->kind)) {
        Limit range = {domain->min_load[input->kind], domain->max_load[input->kind]};
        if (reader->defaults->span == SPAN_LOADED && range.min <= 0)
            range.min = range.max / (double)count;
        return range;
    }
    int index = variable_input(domain, variable_find(domain, input));
    if (index == NO_INPUT)
        return (Limit){domain->fixed_speed_rpm, domain->fixed_speed_rpm};
    return (Limit){domain->min[index], domain->max[index]};
}

static bool read_breakpoints(const GridReader *reader, const AxisNames *names, Axis *axis)
{
    Fields *fields = reader->fields;
    Binding binding = {variable_find(reader->domain, &axis->input), named_variable(reader, names).factor};
    if (axis_read_values(axis, binding, fields, names->values, reader->arena))
        return !fields_take(fields, names->count) ||
               fields_refuse(fields, names->count, "cannot go with %s. Give one of the two.", names->values);
    size_t count = (size_t)fields_integer(fields, names->count, (int64_t)reader->defaults->breakpoints, 2,
                                          MAX_BREAKPOINTS);
    if (fields->fault->kind != FAULT_NONE)
        return false;
    if (axis->input.kind == INPUT_SPEED && spans_operating_range(reader))
        return grid_span_speeds(reader->grid, reader->domain, count, reader->defaults->span != SPAN_FROM_IDLE,
                                reader->arena, fields->fault);
    if (kind_is_load(axis->input.kind) && spans_operating_range(reader))
        return grid_span_loads(reader->grid, reader->domain, count, reader->defaults->span != SPAN_DRIVING,
                               reader->arena, fields->fault);

    Limit range = default_range(reader, &axis->input, count);
    if (!(range.min <= range.max))
        return fields_refuse(fields, names->values, "is required, as the data gives no range of %s.",
                             axis->input.name);
    axis->count = limit_is_fixed(range) ? 1 : count;
    double *values = ARENA_UNSET(reader->arena, double, axis->count);
    if (!values)
        return fault_no_memory(fields->fault);
    range_round(&range.min, &range.max, false);
    axis_space_roundly(values, axis->count, range.min, range.max);
    axis->values = values;
    return true;
}

bool grid_read_axes(Grid *grid, Fields *fields, const GridDefaults *defaults, Arena *arena)
{
    grid->y = AXIS_ABSENT;
    const GridReader reader = {grid, fields, defaults, model_domain(defaults->model), arena};
    if (!read_axis_input(&reader, &X, &grid->x) || !read_axis_input(&reader, &Y, &grid->y))
        return false;
    choose_default_axes(&reader);
    if (!grid->x.input.name[0])
        return fields_refuse(fields, X.input,
                             "has no input left to be. Leave one that is neither y nor fixed.");
    if (!check_complete(&reader, reader.domain) ||
        (defaults->baseline && !check_complete(&reader, model_domain(defaults->baseline))) ||
        !read_breakpoints(&reader, &X, &grid->x) ||
        (grid_has_y(grid) && !read_breakpoints(&reader, &Y, &grid->y)))
        return false;
    return grid_cells(grid) <= MAX_CELLS ||
           fault_set(fields->fault, FAULT_UNUSABLE,
                     "A map has at most %d cells, not %zu × %zu. Lower nx or ny.", MAX_CELLS, grid->x.count,
                     grid->y.count);
}
