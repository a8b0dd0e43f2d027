#include "schema/entries.h"

#include "schema/query.h"

#include <math.h>

static const double TOUCHING_SHARE = 1e-3;

/* What the caller asks of one entry, or of all. */
typedef struct {
    double given[LIMIT_SLOTS];
    Limits bounds;
} Demand;

typedef struct {
    Entries *entries;
    const json_t *document;
    Arena *arena;
} Reading;

static size_t slot_of(const Domain *domain, const Input *input)
{
    return input->kind != INPUT_OTHER ? input->kind
                                      : limit_slot(domain, (size_t)query_input_index(domain, input->name));
}

static void read_given(const Reading *reading, Fields *fields, Demand *demand)
{
    const Nameable *nameable = &reading->entries->nameable;
    for (const Input *input = nameable->input; input < nameable->input + nameable->count; input++) {
        double value = input_read_value(fields, input);
        if (!isnan(value))
            demand->given[slot_of(reading->entries->domain, input)] = value;
    }
    input_allow_unused(fields, reading->document);
}

static double bound_or(const json_t *end, double open)
{
    return json_is_null(end) ? open : json_is_number(end) ? json_number_value(end) : NAN;
}

static void read_bounds(const Reading *reading, Fields *parent, Demand *demand)
{
    const Nameable *nameable = &reading->entries->nameable;
    Fields bounds = fields_object(parent, "bounds");
    for (const Input *input = nameable->input; input < nameable->input + nameable->count; input++) {
        const json_t *pair = fields_take(&bounds, input->name);
        if (!pair)
            continue;
        Limit limit = {bound_or(json_array_get(pair, 0), -INFINITY),
                       bound_or(json_array_get(pair, 1), INFINITY)};
        if (json_array_size(pair) != 2 || !(limit.min <= limit.max))
            fields_refuse(&bounds, input->name, "must be [least, most], in that order. Either may be null.");
        demand->bounds.slot[slot_of(reading->entries->domain, input)] = limit;
    }
    fields_finish(&bounds);
}

static bool read_common(const Reading *reading, Fields *body, Demand *common)
{
    for (size_t slot = 0; slot < LIMIT_SLOTS; slot++) {
        common->given[slot] = NAN;
        common->bounds.slot[slot] = (Limit){-INFINITY, INFINITY};
    }
    Fields fixed = fields_object(body, "fixed");
    read_given(reading, &fixed, common);
    read_bounds(reading, body, common);
    return fields_finish(&fixed);
}

/* A value that is given outside its bounds leaves a limit that nothing meets. */
static bool limits_of(const Demand *demand, const Domain *domain, const char *pointer, Limits *limits,
                      Fault *fault)
{
    for (size_t slot = 0; slot < LIMIT_SLOTS; slot++) {
        Limit bound = demand->bounds.slot[slot];
        limits->slot[slot] =
            (Limit){fmax(demand->given[slot], bound.min), fmin(demand->given[slot], bound.max)};
    }
    size_t fixed_loads = 0;
    for (InputKind form = INPUT_TORQUE; form <= INPUT_BMEP; form++) {
        fixed_loads += limit_is_fixed(limits->slot[form]);
        if (!limit_is_open(limits->slot[form]) && !query_check_load(domain, form, false, fault))
            return false;
    }
    return fixed_loads <= 1 ||
           fault_in_member(fault, pointer,
                           "At %s the load is fixed twice. Give one of torque_nm, power_kw and bmep_bar.",
                           pointer);
}

bool limits_read(Limits *limits, Fields *body, const Domain *domain, const json_t *document)
{
    Entries none = {.domain = domain};
    nameable_add(&none.nameable, domain);
    Demand demand;
    return read_common(&(Reading){&none, document, NULL}, body, &demand) &&
           limits_of(&demand, domain, "/fixed", limits, body->fault);
}

static bool store_entry(Entries *entries, size_t entry, const Demand *demand, const char *pointer,
                        Fault *fault)
{
    memcpy(entries->given + entry * LIMIT_SLOTS, demand->given, sizeof demand->given);
    return limits_of(demand, entries->domain, pointer, &entries->limits[entry], fault);
}

static bool make_room(const Reading *reading, size_t count, Fault *fault)
{
    reading->entries->count = count;
    reading->entries->limits = ARENA_UNSET(reading->arena, Limits, count);
    reading->entries->given = ARENA_UNSET(reading->arena, double, (count * LIMIT_SLOTS));
    return !reading->arena->failed || fault_no_memory(fault);
}

static bool read_list(const Reading *reading, Fields *body, const Demand *common)
{
    size_t count = json_array_size(fields_array(body, "at", MAX_ENTRIES));
    if (count == 0)
        return fields_refuse(body, "at", "needs an entry: [{}] asks for the best point. Or give a \"grid\".");
    if (!make_room(reading, count, body->fault))
        return false;
    for (size_t entry = 0; entry < count; entry++) {
        Demand demand = *common;
        Fields item = fields_item(body, "at", entry);
        read_given(reading, &item, &demand);
        read_bounds(reading, &item, &demand);
        if (!fields_finish(&item) ||
            !store_entry(reading->entries, entry, &demand, item.pointer, body->fault))
            return false;
    }
    return true;
}

/* The first member is x, and the second y. */
static bool read_axes(const Reading *reading, Fields *body, const Demand *common)
{
    Entries *entries = reading->entries;
    Grid *grid = &entries->grid;
    Fields axes = fields_object(body, "grid");
    if (json_object_size(axes.object) < 1 || json_object_size(axes.object) > 2)
        return fields_refuse(body, "grid", "must give the breakpoints of one or two inputs.");
    Axis *axis = &grid->x;
    for (void *at = json_object_iter(axes.object); at; at = json_object_iter_next(axes.object, at)) {
        const char *name = json_object_iter_key(at);
        const Input *input = nameable_find(&entries->nameable, name);
        if (!input)
            return fields_refuse(&axes, name, "is not an input of the model.");
        if (!isnan(common->given[slot_of(entries->domain, input)]))
            return fields_refuse(&axes, name, "is in \"fixed\" too. Give it once.");
        axis->input = *input;
        if (!fields_require(&axes, name) || !axis_read_values(axis, &axes, name, reading->arena))
            return false;
        axis = &grid->y;
    }
    return grid_cells(grid) <= MAX_ENTRIES ||
           fields_refuse(body, "grid", "may have at most %d cells.", MAX_ENTRIES);
}

static bool read_grid(const Reading *reading, Fields *body, const Demand *common)
{
    Entries *entries = reading->entries;
    Grid *grid = &entries->grid;
    if (fields_take(body, "at"))
        return fields_refuse(body, "at", "cannot go with \"grid\". Give one of the two.");
    if (!read_axes(reading, body, common) || !make_room(reading, grid_cells(grid), body->fault))
        return false;
    for (size_t index = 0; index < entries->nameable.count; index++) {
        grid->fixed[grid->fixed_count] = entries->nameable.input[index];
        grid->fixed_value[grid->fixed_count] =
            common->given[slot_of(entries->domain, &entries->nameable.input[index])];
        grid->fixed_count += !isnan(grid->fixed_value[grid->fixed_count]);
    }
    Demand demand = *common;
    for (size_t cell = 0; cell < entries->count; cell++) {
        demand.given[slot_of(entries->domain, &grid->x.input)] = grid->x.values[cell % grid->x.count];
        if (grid_has_y(grid))
            demand.given[slot_of(entries->domain, &grid->y.input)] = grid->y.values[cell / grid->x.count];
        if (!store_entry(entries, cell, &demand, "/grid", body->fault))
            return false;
    }
    return true;
}

bool entries_read(Entries *entries, Fields *body, const Domain *domain, const json_t *document, Arena *arena)
{
    *entries =
        (Entries){.domain = domain, .is_grid = fields_take(body, "grid") != NULL, .grid.y = AXIS_ABSENT};
    nameable_add(&entries->nameable, domain);
    const Reading reading = {entries, document, arena};
    Demand common;
    return read_common(&reading, body, &common) &&
           (entries->is_grid ? read_grid : read_list)(&reading, body, &common);
}

static Table *predict_optima(const Optimization *problem, const Optimum *optima, const Context *context,
                             Fault *fault)
{
    const Domain *domain = model_domain(problem->model);
    g_autofree double *columns = g_new(double, domain->inputs * problem->entries);
    Query query = {.rows = problem->entries};
    for (size_t input = 0; input < domain->inputs; input++) {
        query.x[input] = columns + input * query.rows;
        for (size_t row = 0; row < query.rows; row++)
            columns[input * query.rows + row] = optima[row].x[input];
    }
    g_autoptr(Table) points = query_answer(problem->model, &query, context, fault);
    for (size_t index = 0; points && index < problem->constraint_count; index++) {
        const Model *limited = problem->constraint[index].model;
        if (table_find(points, model_response(limited, 0)->name))
            continue;
        SCRATCH(scratch);
        Query same;
        Predictions out = {.value =
                               table_add(points, model_response(limited, 0)->name, COLUMN_NUMBER)->values};
        if (!query_from_table(model_domain(limited), points, &scratch, &same, fault) ||
            !model_predict(limited, &same, &out, context, fault))
            return NULL;
    }
    return g_steal_pointer(&points);
}

/* A point shows what was given to the digit, and nothing else if it is not feasible. */
static void show_given(const Entries *entries, const Optimum *optima, Table *points)
{
    for (size_t index = 0; index < points->columns->len; index++) {
        const Column *column = table_column(points, index);
        const Input *input = nameable_find(&entries->nameable, column->name);
        size_t slot = input ? slot_of(entries->domain, input) : INPUT_OTHER;
        for (size_t row = 0; row < points->rows; row++) {
            double given = entries->given[row * LIMIT_SLOTS + slot];
            if (!isnan(given) || optima[row].outcome != OUTCOME_FOUND)
                column->values[row] = given;
        }
    }
}

static bool touches(Limit limit, double value)
{
    return !limit_is_fixed(limit) &&
           fmin(value - limit.min, limit.max - value) <= TOUCHING_SHARE * fabs(value);
}

/* The search knows the model's own inputs. Any other form of the load is named if it meets its own bounds. */
static char *names_at_bound(const Entries *entries, const Optimum *optimum, const Table *points, size_t row)
{
    const Domain *domain = entries->domain;
    GString *names = g_string_new(NULL);
    for (size_t index = 0; index < entries->nameable.count; index++) {
        const Input *input = &entries->nameable.input[index];
        const double *values = table_numbers(points, input->name);
        if (index < domain->inputs ? optimum->at_bound[index]
                                   : values && touches(entries->limits[row].slot[input->kind], values[row]))
            g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", input->name);
    }
    return g_string_free(names, FALSE);
}

Table *entries_answer(const Entries *entries, const Optimization *problem, const Optimum *optima,
                      const Context *context, Fault *fault)
{
    static const char *const REASONS[] = {
        [OUTCOME_OUTSIDE] =
            "No loaded point with these values and bounds lies within the measured region and "
            "under full load.",
        [OUTCOME_CONSTRAINED] =
            "No measured point with these values and bounds meets the constraints by their "
            "margins.",
    };
    Table *points = predict_optima(problem, optima, context, fault);
    if (!points)
        return NULL;
    show_given(entries, optima, points);
    double *feasible = table_add(points, "feasible", COLUMN_FLAG)->values;
    const char **at_bound = table_add(points, "at_bound", COLUMN_NAMES)->texts;
    const char **reason = table_add(points, "reason", COLUMN_TEXT)->texts;
    for (size_t row = 0; row < points->rows; row++) {
        feasible[row] = optima[row].outcome == OUTCOME_FOUND;
        g_autofree char *names = names_at_bound(entries, &optima[row], points, row);
        at_bound[row] = table_text(points, names);
        reason[row] = REASONS[optima[row].outcome];
    }
    return points;
}
