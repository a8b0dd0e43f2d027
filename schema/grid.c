#include "schema/grid.h"

#include "engine/answers/optimize.h"
#include "engine/answers/simulator.h"
#include "schema/quantity.h"
#include "schema/query.h"

#include <math.h>

static const double LARGEST_VALUE = 1e12;

typedef struct {
    Grid *grid;
    Fields *fields;
    const GridDefaults *defaults;
    const Domain *domain;
    Arena *arena;
} Reading;

/* The names of an axis's parameters. */
typedef struct {
    const char *input, *count, *values;
} AxisNames;

static const AxisNames X = {"x", "nx", "x_values"}, Y = {"y", "ny", "y_values"};

static Input input_of_kind(InputKind kind)
{
    Input input = {.kind = kind};
    g_strlcpy(input.unit, unit_of_name(input_kind_name(kind)), sizeof input.unit);
    g_strlcpy(input.name, input_kind_name(kind), sizeof input.name);
    return input;
}

const Input *nameable_find(const Nameable *nameable, const char *name)
{
    for (size_t index = 0; index < nameable->count; index++)
        if (g_str_equal(nameable->input[index].name, name))
            return &nameable->input[index];
    return NULL;
}

static void nameable_add_one(Nameable *nameable, Input input)
{
    if (!nameable_find(nameable, input.name))
        nameable->input[nameable->count++] = input;
}

void nameable_add(Nameable *nameable, const Domain *domain)
{
    for (size_t input = 0; input < domain->inputs; input++)
        nameable_add_one(nameable, domain->input[input]);
    for (InputKind kind = INPUT_SPEED; domain->load_input != NO_INPUT && kind <= INPUT_BMEP; kind++)
        nameable_add_one(nameable, input_of_kind(kind));
}

static double min_value(const Input *input)
{
    return input->kind == INPUT_SPEED ? 0 : -LARGEST_VALUE;
}

double input_read_value(Fields *fields, const Input *input)
{
    return fields_number(fields, input->name, NAN, min_value(input), LARGEST_VALUE);
}

void input_allow_unused(Fields *fields, const json_t *model)
{
    const json_t *unused = json_object_get(model, "unused_columns");
    for (size_t index = 0; index < json_array_size(unused); index++) {
        const char *name = json_string_value(json_array_get(unused, index));
        if (json_object_get(fields->object, name))
            fields_take(fields, name);
    }
}

bool axis_read_values(Axis *axis, Fields *fields, const char *name, Arena *arena)
{
    g_autoptr(GArray) given =
        fields_numbers(fields, name, MAX_BREAKPOINTS, min_value(&axis->input), LARGEST_VALUE);
    if (!given)
        return false;
    if (given->len == 0)
        return fields_refuse(fields, name, "needs at least one number.");
    double *values = ARENA_UNSET(arena, double, given->len);
    if (!values)
        return fault_no_memory(fields->fault);
    for (guint index = 0; index < given->len; index++) {
        values[index] = g_array_index(given, double, index);
        if (index > 0 && values[index] <= values[index - 1])
            return fields_refuse(fields, name, "must rise, but %g follows %g.", values[index],
                                 values[index - 1]);
    }
    axis->count = given->len;
    axis->values = values;
    return true;
}

static bool check_new(const Reading *reading, const char *parameter, const Input *input)
{
    const Input *earlier = grid_find(reading->grid, input);
    return !earlier ||
           fields_refuse(reading->fields, parameter,
                         "sets what %s sets already. Give each quantity once: as x, as y or fixed.",
                         earlier->name);
}

static bool read_axis_input(const Reading *reading, const AxisNames *names, const Nameable *nameable,
                            Axis *axis)
{
    const char *name = fields_text(reading->fields, names->input, NULL);
    if (!name)
        return true;
    const Input *input = nameable_find(nameable, name);
    if (!input) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (size_t index = 0; index < nameable->count; index++)
            g_string_append_printf(list, "%s%s", index > 0 ? ", " : "", nameable->input[index].name);
        return fields_refuse(reading->fields, names->input, "cannot be \"%.100s\". Use one of: %s.", name,
                             list->str);
    }
    if (!check_new(reading, names->input, input))
        return false;
    axis->input = *input;
    return true;
}

static bool read_fixed(const Reading *reading, const Nameable *nameable)
{
    Grid *grid = reading->grid;
    for (const Input *input = nameable->input; input < nameable->input + nameable->count; input++) {
        if (g_str_equal(input->name, X.input) || g_str_equal(input->name, Y.input))
            continue;
        double value = input_read_value(reading->fields, input);
        if (isnan(value))
            continue;
        if (!check_new(reading, input->name, input))
            return false;
        grid->fixed[grid->fixed_count] = *input;
        grid->fixed_value[grid->fixed_count++] = value;
    }
    return true;
}

static bool gives_fuel_by_torque(const Model *model)
{
    const Domain *domain = model_domain(model);
    return model_response(model, 0)->is_bsfc && domain->speed_input != NO_INPUT &&
           domain->load_input != NO_INPUT && domain->max_load[INPUT_TORQUE] > 0;
}

/* Makes an input the axis, unless the axis or the input is taken. */
static void offer(const Reading *reading, Axis *axis, const Input *input)
{
    if (!axis->input.name[0] && !grid_find(reading->grid, input))
        axis->input = *input;
}

static void choose_default_axes(const Reading *reading)
{
    const Domain *domain = reading->domain;
    Grid *grid = reading->grid;
    bool y_was_named = grid_has_y(grid);
    Input speed = input_of_kind(INPUT_SPEED), torque = input_of_kind(INPUT_TORQUE);
    if (domain->speed_input != NO_INPUT)
        offer(reading, &grid->x, &speed);
    if (reading->defaults->span == SPAN_OPERATING && gives_fuel_by_torque(reading->defaults->model))
        offer(reading, &grid->y, &torque);
    if (domain->load_input != NO_INPUT)
        offer(reading, &grid->y, &domain->input[domain->load_input]);
    for (size_t input = 0; input < domain->inputs; input++) {
        offer(reading, &grid->x, &domain->input[input]);
        offer(reading, &grid->y, &domain->input[input]);
    }
    if (grid_has_y(grid) && isfinite(domain->fixed_speed_rpm))
        offer(reading, &grid->x, &speed);
    if (!grid->x.input.name[0] && !y_was_named) {
        grid->x.input = grid->y.input;
        grid->y.input = (Input){0};
    }
}

static bool check_complete(const Reading *reading, const Domain *domain)
{
    const Grid *grid = reading->grid;
    for (const Input *input = domain->input; input < domain->input + domain->inputs; input++)
        if (!grid_find(grid, input))
            return fields_refuse(
                reading->fields, input->name,
                "is missing. An input that is neither x nor y needs a value: it was measured "
                "from %g to %g.",
                domain->min[input - domain->input], domain->max[input - domain->input]);
    if (domain->load_input == NO_INPUT)
        return true;
    Input speed = input_of_kind(INPUT_SPEED);
    return query_check_load(domain, grid_find(grid, &domain->input[domain->load_input])->kind,
                            grid_find(grid, &speed) != NULL, reading->fields->fault);
}

bool grid_suits_simulators(const Grid *grid, const Model *model)
{
    return grid_is_speed_by_load(grid) && gives_fuel_by_torque(model);
}

static bool spans_operating_range(const Reading *reading)
{
    return reading->defaults->span == SPAN_OPERATING &&
           grid_suits_simulators(reading->grid, reading->defaults->model);
}

static Limit default_range(const Reading *reading, const Input *input, size_t count)
{
    const Domain *domain = reading->domain;
    if (input->kind == INPUT_SPEED && spans_operating_range(reading)) {
        OperatingRange range = operating_range(domain);
        return (Limit){range.idle_rpm, range.top_rpm};
    }
    if (kind_is_load(input->kind)) {
        Limit range = {domain->min_load[input->kind], domain->max_load[input->kind]};
        if (reading->defaults->span == SPAN_LOADED && range.min <= 0)
            range.min = range.max / (double)count;
        return range;
    }
    int index = query_input_index(domain, input->name);
    if (index == NO_INPUT)
        return (Limit){domain->fixed_speed_rpm, domain->fixed_speed_rpm};
    return (Limit){domain->min[index], domain->max[index]};
}

static bool read_breakpoints(const Reading *reading, const AxisNames *names, Axis *axis)
{
    Fields *fields = reading->fields;
    if (axis_read_values(axis, fields, names->values, reading->arena))
        return !fields_take(fields, names->count) ||
               fields_refuse(fields, names->count, "cannot go with %s. Give one of the two.", names->values);
    size_t count = (size_t)fields_integer(fields, names->count, (int64_t)reading->defaults->breakpoints, 2,
                                          MAX_BREAKPOINTS);
    if (fields->fault->kind != FAULT_NONE)
        return false;
    if (kind_is_load(axis->input.kind) && spans_operating_range(reading))
        return grid_span_loads(reading->grid, reading->defaults->model, count, reading->arena, fields->fault);

    Limit range = default_range(reading, &axis->input, count);
    if (!(range.min <= range.max))
        return fields_refuse(fields, names->values, "is required, as the data gives no range of %s.",
                             axis->input.name);
    axis->count = limit_is_fixed(range) ? 1 : count;
    double *values = ARENA_UNSET(reading->arena, double, axis->count);
    if (!values)
        return fault_no_memory(fields->fault);
    axis_space_evenly(values, axis->count, range.min, range.max);
    axis->values = values;
    return true;
}

bool grid_read(Grid *grid, Fields *fields, const GridDefaults *defaults, Arena *arena)
{
    *grid = (Grid){.y = AXIS_ABSENT};
    const Reading reading = {grid, fields, defaults, model_domain(defaults->model), arena};
    /* The fields remember the names that were asked for, so these must last as long. */
    Nameable *nameable = ARENA_NEW(arena, Nameable, 1);
    if (!nameable)
        return fault_no_memory(fields->fault);
    nameable_add(nameable, reading.domain);
    if (!read_axis_input(&reading, &X, nameable, &grid->x) ||
        !read_axis_input(&reading, &Y, nameable, &grid->y))
        return false;
    if (defaults->baseline)
        nameable_add(nameable, model_domain(defaults->baseline));
    if (!read_fixed(&reading, nameable))
        return false;
    choose_default_axes(&reading);
    if (!grid->x.input.name[0])
        return fields_refuse(fields, X.input,
                             "has no input left to be. Leave one that is neither y nor fixed.");
    if (!check_complete(&reading, reading.domain) ||
        (defaults->baseline && !check_complete(&reading, model_domain(defaults->baseline))) ||
        !read_breakpoints(&reading, &X, &grid->x) ||
        (grid_has_y(grid) && !read_breakpoints(&reading, &Y, &grid->y)))
        return false;
    return grid_cells(grid) <= MAX_CELLS ||
           fault_set(fields->fault, FAULT_UNUSABLE,
                     "A map has at most %d cells, not %zu × %zu. Lower nx or ny.", MAX_CELLS, grid->x.count,
                     grid->y.count);
}
