/* Reads the entries of an optimisation, from `at` or `grid`, and its constraints. */
#include "schema/operations/optimize.h"

/* Beyond this a table is a plane, and its equations lose their digits. */
static const double MAX_SMOOTHING = 1e4;

static bool make_room(OptimizeRequest *request, size_t entries, Arena *arena, Fault *fault)
{
    request->problem.entries = entries;
    request->problem.limits = ARENA_UNSET(arena, Limits, entries);
    request->fixed = ARENA_UNSET(arena, Values, entries);
    return !arena->failed || fault_no_memory(fault);
}

static bool store_entry(OptimizeRequest *request, size_t entry, const Restriction *restriction,
                        const char *pointer, Fault *fault)
{
    request->fixed[entry] = restriction->fixed;
    return restriction_limits(restriction, model_domain(request->problem.model), pointer,
                              &request->problem.limits[entry], fault);
}

static bool read_list(OptimizeRequest *request, Fields *body, const Restriction *common, Arena *arena)
{
    const Model *model = request->problem.model;
    const Domain *domain = model_domain(model);
    size_t count = json_array_size(fields_array(body, "at", MAX_ENTRIES));
    if (count == 0)
        return fields_refuse(body, "at", "needs an entry: [{}] asks for the best point. Or give a \"grid\".");
    if (!make_room(request, count, arena, body->fault))
        return false;
    for (size_t entry = 0; entry < count; entry++) {
        Restriction own = *common;
        Fields item = fields_item(body, "at", entry);
        if (!values_read(&own.fixed, &item, domain) || !bounds_read(&own.bounds, &item, domain) ||
            !values_finish(&item, domain, model) ||
            !store_entry(request, entry, &own, item.pointer, body->fault))
            return false;
    }
    return true;
}

/* The first member is x, and the second y. */
static bool read_axes(Grid *grid, Fields *body, const Domain *domain, const Values *fixed, Arena *arena)
{
    Fields axes = fields_object(body, "grid");
    if (json_object_size(axes.object) < 1 || json_object_size(axes.object) > 2)
        return fields_refuse(body, "grid", "must give the breakpoints of one or two inputs.");
    *grid = (Grid){.y = AXIS_ABSENT};
    Axis *axis = &grid->x;
    for (void *at = json_object_iter(axes.object); at; at = json_object_iter_next(axes.object, at)) {
        const char *name = json_object_iter_key(at);
        Binding binding = name_bind(domain, name);
        if (binding.variable == NO_VARIABLE)
            return fields_refuse(&axes, name, "is not an input of the model.");
        Input input = variable_describe(domain, binding.variable);
        if (!isnan(fixed->of[binding.variable]) || grid_find(grid, &input))
            return fields_refuse(&axes, name, "is fixed twice. Give it once, in \"grid\" or in \"fixed\".");
        axis->input = input;
        if (!fields_require(&axes, name) || !axis_read_values(axis, binding, &axes, name, arena))
            return false;
        axis = &grid->y;
    }
    grid_fix(grid, domain, fixed);
    return grid_cells(grid) <= MAX_ENTRIES ||
           fields_refuse(body, "grid", "may have at most %d cells.", MAX_ENTRIES);
}

static bool read_grid(OptimizeRequest *request, Fields *body, const Restriction *common, Arena *arena)
{
    const Domain *domain = model_domain(request->problem.model);
    if (fields_take(body, "at"))
        return fields_refuse(body, "at", "cannot go with \"grid\". Give one of the two.");
    Grid *grid = ARENA_NEW(arena, Grid, 1);
    if (!grid)
        return fault_no_memory(body->fault);
    request->problem.grid = grid;
    if (!read_axes(grid, body, domain, &common->fixed, arena) ||
        !make_room(request, grid_cells(grid), arena, body->fault))
        return false;
    Restriction own = *common;
    for (size_t cell = 0; cell < grid_cells(grid); cell++) {
        own.fixed.of[variable_find(domain, &grid->x.input)] = grid->x.values[cell % grid->x.count];
        own.fixed.of[variable_find(domain, &grid->y.input)] = grid->y.values[cell / grid->x.count];
        if (!store_entry(request, cell, &own, "/grid", body->fault))
            return false;
    }
    return true;
}

static bool is_input(const Domain *domain, const char *name)
{
    return variable_input(domain, name_bind(domain, name).variable) != NO_INPUT;
}

static bool check_limited_model(Fields *item, const Domain *domain, const Model *limited)
{
    const char *target = model_response(limited, 0)->name;
    if (is_input(domain, target))
        return fields_refuse(
            item, "model",
            "predicts %s, which the optimised model takes as an input, so the search would choose it like a "
            "setting. Train that model without it in \"inputs\", or use \"bounds\".",
            target);
    const Domain *own = model_domain(limited);
    for (const Input *input = own->input; input < own->input + own->inputs; input++)
        if (!is_input(domain, input->name))
            return fields_refuse(item, "model",
                                 "needs %s, which is no input here. Train both on the same inputs.",
                                 input->name);
    return true;
}

static bool read_constraint(Optimization *problem, Fields *item, ModelFinder *find, void *argument)
{
    fields_require(item, "model");
    const char *id = fields_text(item, "model", NULL);
    Limit limit = {fields_number(item, "min", -INFINITY, -INFINITY, INFINITY),
                   fields_number(item, "max", INFINITY, -INFINITY, INFINITY)};
    double margin = fields_number(item, "margin", NAN, 0, INFINITY);
    if (!fields_finish(item))
        return false;
    if (limit_is_open(limit) || limit.min > limit.max)
        return fields_refuse(item, "max", "or \"min\" is required, and \"min\" cannot be the greater.");
    const Model *limited = find(argument, id);
    if (!limited || !check_limited_model(item, model_domain(problem->model), limited))
        return false;
    if (isnan(margin) && !model_method(limited)->has_margin)
        margin = fmax(response_margin(model_response(limited, 0), NAN), 0);
    problem->constraint[problem->constraint_count++] = (Constraint){limited, limit, margin};
    return true;
}

bool optimize_request_read(OptimizeRequest *request, Fields *body, const Model *model, ModelFinder *find,
                           void *argument, Arena *arena)
{
    *request = (OptimizeRequest){.problem.model = model};
    Optimization *problem = &request->problem;
    Restriction common;
    if (!restriction_read(&common, body, model_domain(model), model) ||
        !(fields_take(body, "grid") ? read_grid : read_list)(request, body, &common, arena))
        return false;
    problem->smoothing = fields_number(body, "smoothing", 0, 0, MAX_SMOOTHING);
    if (problem->smoothing > 0 && !problem->grid)
        return fields_refuse(body, "smoothing", "needs a \"grid\" in place of \"at\".");
    size_t constraints = json_array_size(fields_array(body, "constraints", MAX_CONSTRAINTS));
    for (size_t index = 0; index < constraints; index++) {
        Fields item = fields_item(body, "constraints", index);
        if (!read_constraint(problem, &item, find, argument))
            return false;
    }
    return fields_finish(body);
}
