/* Reads an optimisation: its entries, from `at` or `grid`, its modes and its limits. */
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
    const Domain *domain = model_domain(request->problem.objective.model);
    request->fixed[entry] = restriction->fixed;
    if (!restriction_limits(restriction, domain, pointer, &request->problem.limits[entry], fault))
        return false;
    Box box = limits_box(&request->problem.limits[entry], domain);
    for (size_t free = 0; free < box.free_count; free++)
        if (domain->input[box.free_input[free]].is_response)
            return fault_in_member(
                fault, pointer,
                "The model takes %s as an input, but that is a result, which no engine can "
                "be set to. Train it without that in \"inputs\", and limit it with "
                "\"constraints\".",
                domain->input[box.free_input[free]].name);
    return true;
}

static bool make_modes(Modes *modes, size_t count, Arena *arena, Fault *fault)
{
    *modes = (Modes){.count = count, .weight = ARENA_UNSET(arena, double, count)};
    for (size_t mode = 0; modes->weight && mode < count; mode++)
        modes->weight[mode] = 1;
    return modes->weight || fault_no_memory(fault);
}

static bool has_weights(Fields *body)
{
    const json_t *entries = fields_array(body, "at", MAX_ENTRIES);
    for (size_t entry = 0; entry < json_array_size(entries); entry++)
        if (json_object_get(json_array_get(entries, entry), "weight"))
            return true;
    return false;
}

static bool read_weight(Fields *item, Modes *modes, size_t mode)
{
    if (modes->count > 0 && !fields_take(item, "weight"))
        return fields_refuse(item, "weight", "is missing. Give every mode one, or none.");
    if (modes->count > 0)
        modes->weight[mode] = fields_number(item, "weight", 0, 0, variable_range(NO_VARIABLE).max);
    return item->fault->kind == FAULT_NONE;
}

static bool read_list(OptimizeRequest *request, Fields *body, const Restriction *common, Arena *arena)
{
    const Model *model = request->problem.objective.model;
    const Domain *domain = model_domain(model);
    size_t count = json_array_size(fields_array(body, "at", MAX_ENTRIES));
    if (count == 0)
        return fields_refuse(body, "at", "needs an entry: [{}] asks for the best point. Or give a \"grid\".");
    if (!make_room(request, count, arena, body->fault) ||
        (has_weights(body) && name_bind(domain, "weight").variable == NO_VARIABLE &&
         !make_modes(&request->problem.modes, count, arena, body->fault)))
        return false;
    for (size_t entry = 0; entry < count; entry++) {
        Restriction own = *common;
        Fields item = fields_item(body, "at", entry);
        if (!values_read(&own.fixed, &item, domain) || !bounds_read(&own.bounds, &item, domain) ||
            !read_weight(&item, &request->problem.modes, entry) || !values_finish(&item, domain, model) ||
            !store_entry(request, entry, &own, item.pointer, body->fault))
            return false;
    }
    return true;
}

/* Takes a mode's place on an axis from its values, where the load may have another form. */
static bool place_on_axis(const Axis *axis, const Domain *domain, const Values *given, Fields *item,
                          double *place)
{
    size_t variable = variable_find(domain, &axis->input);
    double speed = isnan(given->of[INPUT_SPEED]) ? domain->fixed_speed_rpm : given->of[INPUT_SPEED];
    *place = given->of[variable];
    for (InputKind form = INPUT_TORQUE; variable_is_load(variable) && variable_is_load(form); form++)
        if (isnan(*place))
            *place = engine_convert_load(&domain->engine, speed, given->of[form], form, axis->input.kind);
    return variable == NO_VARIABLE ||
           (axis->values[0] <= *place && *place <= axis->values[axis->count - 1]) ||
           fields_refuse(item, axis->input.name, "must be given, within the grid: from %g to %g.",
                         axis->values[0], axis->values[axis->count - 1]);
}

/* Beside a grid, `at` holds the modes at which its tables are looked up. */
static bool read_modes(Optimization *problem, Fields *body, const Values *fixed, Arena *arena)
{
    const Domain *domain = model_domain(problem->objective.model);
    Modes *modes = &problem->modes;
    if (!has_weights(body))
        return fields_refuse(body, "at",
                             "cannot go with \"grid\", unless it holds weighted modes. Give one of the two.");
    if (!make_modes(modes, json_array_size(fields_take(body, "at")), arena, body->fault))
        return false;
    modes->x = ARENA_UNSET(arena, double, modes->count);
    modes->y = ARENA_UNSET(arena, double, modes->count);
    if (arena->failed)
        return fault_no_memory(body->fault);
    for (size_t mode = 0; mode < modes->count; mode++) {
        Fields item = fields_item(body, "at", mode);
        Values given = *fixed;
        if (!values_read(&given, &item, domain) || !read_weight(&item, modes, mode) ||
            !values_finish(&item, domain, problem->objective.model) ||
            !place_on_axis(&problem->grid->x, domain, &given, &item, &modes->x[mode]) ||
            !place_on_axis(&problem->grid->y, domain, &given, &item, &modes->y[mode]))
            return false;
        for (size_t variable = INPUT_SPEED; variable < MAX_VARIABLES; variable++) {
            if (isnan(given.of[variable]) || given.of[variable] == fixed->of[variable])
                continue;
            Input input = variable_describe(domain, variable);
            const Input *found = grid_find(problem->grid, &input);
            if (found != &problem->grid->x.input && found != &problem->grid->y.input)
                return fields_refuse(&item, input.name, "is no axis of the grid, so a mode cannot set it.");
        }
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
    const Domain *domain = model_domain(request->problem.objective.model);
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
    return !fields_take(body, "at") || read_modes(&request->problem, body, &common->fixed, arena);
}

static bool is_input(const Domain *domain, const char *name)
{
    return variable_input(domain, name_bind(domain, name).variable) != NO_INPUT;
}

static bool check_limited_model(Fields *item, const Domain *domain, Output limited)
{
    const char *target = output_response(limited)->name;
    if (is_input(domain, target))
        return fields_refuse(
            item, "model",
            "predicts %s, which the optimised model takes as an input, so the search would choose it like a "
            "setting. Train that model without it in \"inputs\", or use \"bounds\".",
            target);
    const Domain *own = model_domain(limited.model);
    for (const Input *input = own->input; input < own->input + own->inputs; input++)
        if (!is_input(domain, input->name))
            return fields_refuse(item, "model",
                                 "needs %s, which is no input here. Train both on the same inputs.",
                                 input->name);
    return true;
}

/* `response`, of the optimised model unless `model` names another. */
static bool read_output(const Optimization *problem, Fields *item, ModelFinder finder, Output *output)
{
    const char *id = fields_text(item, "model", NULL);
    if (!id && !fields_take(item, "response"))
        return fields_refuse(item, "response", "or \"model\" is required.");
    const Model *model = id ? finder.find(finder.argument, id) : problem->objective.model;
    return model && output_read(item, "response", model, output) &&
           check_limited_model(item, model_domain(problem->objective.model), *output);
}

static bool read_constraints(Optimization *problem, Fields *body, bool of_totals, ModelFinder finder)
{
    const char *name = of_totals ? "totals" : "constraints";
    size_t count = json_array_size(fields_array(body, name, MAX_STATED_CONSTRAINTS));
    for (size_t index = 0; index < count; index++) {
        Fields item = fields_item(body, name, index);
        Constraint *constraint = &problem->constraint[problem->constraint_count++];
        constraint->is_total = of_totals;
        constraint->limit = (Limit){fields_number(&item, "min", -INFINITY, -INFINITY, INFINITY),
                                    fields_number(&item, "max", INFINITY, -INFINITY, INFINITY)};
        constraint->margin = fields_number(&item, "margin", NAN, 0, INFINITY);
        if (limit_is_open(constraint->limit) || constraint->limit.min > constraint->limit.max)
            return fields_refuse(&item, "max", "or \"min\" is required, and \"min\" cannot be the greater.");
        if (!read_output(problem, &item, finder, &constraint->output) || !fields_finish(&item))
            return false;
    }
    return body->fault->kind == FAULT_NONE;
}

static bool read_trade_off(Optimization *problem, Fields *body, ModelFinder finder)
{
    enum { USUAL_FRONT = 12 };
    Fields fields = fields_object(body, "trade_off");
    if (!fields.object)
        return body->fault->kind == FAULT_NONE;
    Constraint *traded = &problem->constraint[problem->constraint_count++];
    *traded = (Constraint){.limit = {-INFINITY, INFINITY}, .is_total = true};
    problem->front = (size_t)fields_integer(&fields, "count", USUAL_FRONT, 2, MAX_FRONT);
    if (!read_output(problem, &fields, finder, &traded->output) || !fields_finish(&fields))
        return false;
    return !g_str_equal(output_response(traded->output)->name, output_response(problem->objective)->name) ||
           fields_refuse(&fields, "response", "is what is minimised. Name another to trade against it.");
}

/* A search that could move a mode's power would meet a total by doing less work. */
static bool check_modes(const Optimization *problem, Fields *body)
{
    const Domain *domain = model_domain(problem->objective.model);
    const char *member = problem->grid ? "grid" : "at";
    double weight = 0;
    for (size_t mode = 0; mode < problem->modes.count; mode++)
        weight += problem->modes.weight[mode];
    if (weight == 0)
        return fields_refuse(body, "at", "needs a mode whose weight is above 0.");
    if (problem->entries > MAX_MODES)
        return fields_refuse(body, member, "may have at most %d entries in a cycle.", MAX_MODES);
    for (size_t entry = 0; problem->entries > 1 && domain->load_input != NO_INPUT && entry < problem->entries;
         entry++) {
        Box box = limits_box(&problem->limits[entry], domain);
        for (size_t free = 0; free < box.free_count; free++) {
            InputKind kind = domain->input[box.free_input[free]].kind;
            if (kind_is_load(kind) || (kind == INPUT_SPEED && box.load_form != INPUT_POWER))
                return fields_refuse(
                    body, member,
                    "leaves the power of entry %zu open. In a cycle, give each its speed and "
                    "its load, or its power_kw.",
                    entry + 1);
        }
    }
    return true;
}

bool optimize_request_read(OptimizeRequest *request, Fields *body, const Model *model, ModelFinder finder,
                           Arena *arena)
{
    *request = (OptimizeRequest){0};
    Optimization *problem = &request->problem;
    Restriction common;
    if (!output_read(body, "minimize", model, &problem->objective) ||
        !restriction_read(&common, body, model_domain(model), model) ||
        !(fields_take(body, "grid") ? read_grid : read_list)(request, body, &common, arena))
        return false;
    problem->smoothing = fields_number(body, "smoothing", 0, 0, MAX_SMOOTHING);
    if (problem->smoothing > 0 && !problem->grid)
        return fields_refuse(body, "smoothing", "needs a \"grid\" in place of \"at\".");
    if (!read_constraints(problem, body, false, finder) || !read_constraints(problem, body, true, finder) ||
        !read_trade_off(problem, body, finder) || !fields_finish(body))
        return false;
    request->has_totals = problem->modes.count > 0 || json_array_size(fields_take(body, "totals")) > 0 ||
                          (problem->front > 0 && (problem->entries > 1 || problem->grid));
    if (!request->has_totals && problem->front == 0)
        return true;
    return (problem->modes.count > 0 || make_modes(&problem->modes, problem->entries, arena, body->fault)) &&
           check_modes(problem, body);
}
