#include "schema/operations/plan.h"

#include "schema/dataset.h"
#include "schema/operations/predict.h"
#include "schema/quantity.h"

/* A bench runs a handful of points between two trainings, and a first map is good from about twenty. */
enum { DEFAULT_SUGGESTIONS = 5, MAX_SUGGESTIONS = 200, DEFAULT_PLAN_POINTS = 20, MAX_PLAN_POINTS = 1000 };

static bool read_points_of(const PlanRequest *request, const char *pointer, const Table *table,
                           const Values *others, Arena *arena, Query *query, Fault *fault)
{
    const Space *space = &request->space;
    /* Without a model nothing says which names are known, and the candidates' own are the inputs. */
    const Model *known = request->model ? request->model : request->prior;
    if (!table || ((!known || points_check_names(space->domain, known, table, fault)) &&
                   query_of_table(space->domain, table, others, arena, query, fault)))
        return true;
    g_strlcpy(fault->pointer, pointer, sizeof fault->pointer);
    return false;
}

static bool table_has_input(const Table *table, const Domain *domain, size_t input)
{
    for (size_t index = 0; index < table->columns->len; index++)
        if (variable_input(domain, name_bind(domain, table_column(table, index)->name).variable) ==
            (int)input)
            return true;
    return false;
}

/* A list may leave out an input that has both its bounds, which is then drawn from between them. */
static bool read_list(const PlanRequest *request, const char *pointer, const Table *table,
                      const Values *fixed, Arena *arena, PointList *list, Fault *fault)
{
    const Space *space = &request->space;
    Values others = *fixed;
    for (size_t variable = INPUT_SPEED; table && variable < MAX_VARIABLES; variable++) {
        Limit limit = space->limits.of[variable];
        int input = variable_input(space->domain, variable);
        if (isfinite(limit.max - limit.min) && isnan(others.of[variable]) && input != NO_INPUT &&
            !table_has_input(table, space->domain, (size_t)input)) {
            others.of[variable] = limit.min;
            list->drawn[input] = true;
        }
    }
    return read_points_of(request, pointer, table, &others, arena, &list->query, fault);
}

/* Bounds are where the bench is sent, and do not merely narrow a range. */
static bool check_bounds(const Domain *domain, const Limits *bounds, Fault *fault)
{
    for (size_t variable = INPUT_SPEED; variable < MAX_VARIABLES; variable++) {
        Limit bound = bounds->of[variable], possible = variable_range(variable);
        if ((isfinite(bound.min) && bound.min < possible.min) ||
            (isfinite(bound.max) && bound.max > possible.max))
            return fault_in_member(fault, "/bounds",
                                   "The bounds of %s must lie from %g to %g. Use null for an open end.",
                                   variable_describe(domain, variable).name, possible.min, possible.max);
    }
    return true;
}

/* Only bounds and candidates lead beyond what is known of an engine: a value that is fixed there is more
 * likely a slip. */
static bool check_fixed(const PlanRequest *request, const Restriction *common, Fault *fault)
{
    const Domain *domain = request->space.domain;
    const Space unfixed = {domain, NULL, common->bounds};
    for (size_t input = 0; request->model && request->candidates.query.rows == 0 && input < domain->inputs;
         input++) {
        Limit range = space_range(&unfixed, input);
        double value = common->fixed.of[variable_of_input(domain, input)];
        if ((int)input != domain->load_input && limit_misses((Limit){value, value}, range))
            return fault_in_member(
                fault, "/fixed",
                "%s is fixed at %g, outside its range of %g to %g. To go there, give \"bounds\" or "
                "\"candidates\".",
                domain->input[input].name, value, range.min, range.max);
    }
    return true;
}

static bool read_space(PlanRequest *request, Fields *body, const PlanTables *tables, Arena *arena)
{
    Space *space = &request->space;
    Restriction common;
    return restriction_read(&common, body, space->domain, space->measured) &&
           check_bounds(space->domain, &common.bounds, body->fault) &&
           restriction_limits(&common, space->domain, "/fixed", &space->limits, body->fault) &&
           read_list(request, "/candidates", tables->candidates, &common.fixed, arena, &request->candidates,
                     body->fault) &&
           read_list(request, "/focus", tables->focus, &common.fixed, arena, &request->focus, body->fault) &&
           fields_finish(body) && check_fixed(request, &common, body->fault);
}

bool suggest_request_read(PlanRequest *request, Fields *body, const PlanTables *tables, const Model *model,
                          Arena *arena)
{
    *request = (PlanRequest){.space = {.domain = model_domain(model), .measured = model},
                             .model = model,
                             .count = fields_integer(body, "count", DEFAULT_SUGGESTIONS, 1, MAX_SUGGESTIONS)};
    return read_space(request, body, tables, arena);
}

/* The inputs of a first plan, as its request names them: the speed, then the load, then the settings. */
typedef struct {
    size_t count;
    Input input[MAX_INPUTS];
} InputList;

static bool add_input(InputList *list, const char *name, Fault *fault)
{
    const char *canonical = name_canonical(name);
    g_autofree char *plain = heading_snake_case(canonical);
    Input input = {.kind = input_kind_of(canonical)};
    if (input.kind == INPUT_OTHER &&
        (name_family(name) == FAMILY_FUEL || !g_str_equal(plain, canonical) || !*plain))
        return fault_in_cell(
            fault, FAULT_UNUSABLE, 0, name,
            "\"%.100s\" cannot be set on a bench. Name speed_rpm, a load such as torque_nm, or a "
            "setting in lower case with its unit, such as spark_deg.",
            name);
    g_strlcpy(input.name, canonical, sizeof input.name);
    g_strlcpy(input.unit, unit_of_name(canonical), sizeof input.unit);
    size_t place = list->count;
    for (size_t i = 0; i < list->count; i++)
        if (input_matches(&list->input[i], &input))
            return true;
    if (list->count++ == MAX_INPUTS)
        return fault_set(fault, FAULT_UNUSABLE, "A plan has at most %d inputs.", MAX_INPUTS);
    for (; input.kind != INPUT_OTHER && place > 0 && list->input[place - 1].kind != INPUT_SPEED; place--)
        list->input[place] = list->input[place - 1];
    list->input[place] = input;
    return true;
}

static bool add_members(InputList *list, Fields *body, const char *member)
{
    json_t *object = fields_object(body, member).object;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!add_input(list, json_object_iter_key(at), body->fault))
            return false;
    return body->fault->kind == FAULT_NONE;
}

/* Candidates may be the points of a former data set, with their results and notes. */
static bool name_inputs(InputList *list, Fields *body, const Table *candidates, const Engine *engine)
{
    for (size_t index = 0; candidates && index < candidates->columns->len; index++) {
        const Column *column = table_column(candidates, index);
        ColumnRole role = column_usual_role(candidates, column);
        if (column->type == COLUMN_NUMBER && (role == ROLE_OPERATING || role == ROLE_SETTING) &&
            !add_input(list, column->name, body->fault))
            return false;
    }
    if (!add_members(list, body, "fixed") || !add_members(list, body, "bounds"))
        return false;
    if (engine->full_load.count > 0)
        return add_input(list, "speed_rpm", body->fault) && add_input(list, "torque_nm", body->fault);
    return list->count > 0 ||
           fault_set(
               body->fault, FAULT_UNUSABLE,
               "A plan needs a space to fill. Give \"full_load\", \"bounds\" with a range for each input, or "
               "\"candidates\".");
}

/* A curve of its own makes this another engine, of which the prior's ranges of speed and load say nothing. */
static bool inherit_domain(Domain *domain, const Model *prior, const Engine *engine, Arena *arena,
                           Fault *fault)
{
    const Domain *former = model_domain(prior);
    if (engine->full_load.count == 0) {
        *domain =
            isnan(engine->displacement_l) ? *former : space_resized(former, engine->displacement_l, arena);
        domain->engine.idle_rpm = isnan(engine->idle_rpm) ? former->engine.idle_rpm : engine->idle_rpm;
        return !arena->failed || fault_no_memory(fault);
    }
    if (!domain_init(domain, former->input, former->inputs, engine, fault))
        return false;
    for (size_t input = 0; input < domain->inputs; input++) {
        domain->min[input] = domain->input[input].kind == INPUT_OTHER ? former->min[input] : NAN;
        domain->max[input] = domain->input[input].kind == INPUT_OTHER ? former->max[input] : NAN;
    }
    return true;
}

static bool check_curve(const Domain *domain, Fault *fault)
{
    const Curve *curve = &domain->engine.full_load;
    if (curve->count == 0)
        return true;
    if (domain_peak_torque_nm(domain) == 0)
        return fault_in_member(fault, "/full_load",
                               "The full-load curve has no torque at any speed. Check its values.");
    if (domain->engine.idle_rpm >= curve->speed_rpm[curve->count - 1])
        return fault_in_member(fault, "/idle_rpm",
                               "The idle speed must be below the full-load curve's last, %g r/min.",
                               curve->speed_rpm[curve->count - 1]);
    if (domain_check_load(domain, INPUT_TORQUE, false, &(Fault){0}))
        return true;
    return domain_load_form(domain) == INPUT_BMEP
               ? fault_in_member(fault, "/displacement_l",
                                 "The full-load curve is in Nm and the load in BMEP. Give displacement_l.")
               : fault_in_member(fault, "/full_load",
                                 "The prior has no speed at which to read the full-load curve. Give "
                                 "\"bounds\" for its load instead.");
}

/* A load in a form that does not convert, such as load_pct, would be drawn regardless of the real one. */
static bool check_one_load(const Space *space, Fault *fault)
{
    const Domain *domain = space->domain;
    for (size_t input = 0; domain->load_input != NO_INPUT && input < domain->inputs; input++) {
        const char *name = domain->input[input].name, *load = domain->input[domain->load_input].name;
        Meaning meaning = heading_meaning(name, "");
        if (domain->input[input].kind == INPUT_OTHER && quantities[meaning.quantity].family == FAMILY_LOAD &&
            meaning.claim >= CLAIM_NAMED &&
            !limit_is_open(space->limits.of[variable_of_input(domain, input)]))
            return fault_in_cell(fault, FAULT_UNUSABLE, 0, name,
                                 "%s is a second form of the load. Give it as %s.", name, load);
    }
    return true;
}

static bool check_ranges(const PlanRequest *request, Fault *fault)
{
    const Domain *domain = request->space.domain;
    for (size_t input = 0; request->candidates.query.rows == 0 && input < domain->inputs; input++) {
        Limit range = space_range(&request->space, input);
        if (!isfinite(range.max - range.min))
            return fault_in_member(fault, "/bounds",
                                   "The range of %s is unknown. Give both its ends in \"bounds\".",
                                   domain->input[input].name);
    }
    return true;
}

bool plan_request_read(PlanRequest *request, Fields *body, const PlanTables *tables, const Engine *engine,
                       const Model *prior, Arena *arena)
{
    Fault *fault = body->fault;
    Domain *domain = ARENA_NEW(arena, Domain, 1);
    InputList named = {0};
    if (!domain)
        return fault_no_memory(fault);
    *request =
        (PlanRequest){.space = {.domain = domain, .measured = engine->full_load.count == 0 ? prior : NULL},
                      .prior = prior,
                      .count = fields_integer(body, "count", DEFAULT_PLAN_POINTS, 1, MAX_PLAN_POINTS)};
    bool has_domain = prior ? inherit_domain(domain, prior, engine, arena, fault)
                            : name_inputs(&named, body, tables->candidates, engine) &&
                                  domain_init(domain, named.input, named.count, engine, fault);
    return has_domain && read_space(request, body, tables, arena) && check_curve(domain, fault) &&
           (prior || check_one_load(&request->space, fault)) && check_ranges(request, fault);
}

static void add_errors(Table *table, const Plan *plan)
{
    answer_add_copy(table, "gain_pct", COLUMN_NUMBER, plan->gain_pct);
    answer_add_copy(table, "expected_mape_pct", COLUMN_NUMBER, plan->mape_pct);
}

Table *plan_points(const PlanRequest *request, const Plan *plan, const Context *context, Fault *fault)
{
    Table *points = request->model ? predict_table(request->model, &plan->points, context, fault)
                                   : query_table(request->space.domain, &plan->points);
    if (points)
        add_errors(points, plan);
    return points;
}

typedef struct {
    const Domain *domain;
    const Query *points;
} PointsOfDomain;

/* A speed takes longest to settle, so each is visited once, from its highest load down. The settings stay in
 * the plan's order, which has no trend that a drift of the bench could pass for. */
static int by_running_order(const void *a, const void *b, void *argument)
{
    const PointsOfDomain *of = argument;
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    int speed = of->domain->speed_input, load = of->domain->load_input;
    double step = speed == NO_INPUT ? 0 : of->points->x[speed][left] - of->points->x[speed][right];
    if (step == 0 && load != NO_INPUT)
        step = of->points->x[load][right] - of->points->x[load][left];
    return (step > 0) - (step < 0);
}

/* The load is in one form alone: the others would contradict it once it is replaced by the one measured. */
static Table *set_points(const Domain *domain, const Query *points, bool in_running_order)
{
    g_autofree size_t *order = g_new(size_t, points->rows);
    for (size_t row = 0; row < points->rows; row++)
        order[row] = row;
    if (in_running_order)
        g_qsort_with_data(order, (int)points->rows, sizeof *order, by_running_order,
                          &(PointsOfDomain){domain, points});
    Table *sheet = table_new(points->rows);
    double *speed =
        isfinite(domain->fixed_speed_rpm) ? table_add(sheet, "speed_rpm", COLUMN_NUMBER)->values : NULL;
    for (size_t row = 0; speed && row < points->rows; row++)
        speed[row] = domain->fixed_speed_rpm;
    for (size_t input = 0; input < domain->inputs; input++) {
        const char *name =
            (int)input == domain->load_input ? input_kind_name(points->load_form) : domain->input[input].name;
        double *values = table_add(sheet, name, COLUMN_NUMBER)->values;
        for (size_t row = 0; row < points->rows; row++)
            values[row] = points->x[input][order[row]];
    }
    return sheet;
}

Table *plan_sheet(const PlanRequest *request, const Plan *plan, const Context *context, Fault *fault)
{
    const Model *model = request->model, *known = model ? model : request->prior;
    g_autoptr(Table) sheet = set_points(request->space.domain, &plan->points, !model);
    const char *const fuel[] = {"fuel_g_h", "bsfc_g_kwh"};
    for (size_t i = 0; i < COUNT_OF(fuel) + (known ? model_response_count(known) : 0); i++) {
        const char *name = i < COUNT_OF(fuel) ? fuel[i] : model_response(known, i - COUNT_OF(fuel))->name;
        if (!table_find(sheet, name))
            table_add(sheet, name, COLUMN_NUMBER);
    }
    if (!model)
        return g_steal_pointer(&sheet);

    g_autoptr(Table) predicted = table_new(sheet->rows);
    if (!predict_into(predicted, model, &plan->points, context, fault))
        return NULL;
    for (size_t index = 0; index < predicted->columns->len; index++) {
        const Column *column = table_column(predicted, index);
        g_autofree char *name =
            g_strconcat(column->type == COLUMN_NUMBER ? "predicted_" : "", column->name, NULL);
        answer_add_copy(sheet, name, column->type, column->values);
    }
    add_errors(sheet, plan);
    return g_steal_pointer(&sheet);
}
