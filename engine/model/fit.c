/* From measurements to the samples that a method sees, and from its fit to a model. */
#include "engine/model/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_POINTS = 3 };

/* No prediction is more efficient than the first, unless a measurement is; and never than the second. */
static const double CREDIBLE_EFFICIENCY = 0.55, POSSIBLE_EFFICIENCY = 0.6;
/* What this layer itself takes for each cell of the samples. */
static const double BYTES_PER_CELL = 20, SECONDS_PER_CELL = 3e-8;

typedef struct {
    Arena arena;
    Measured measured;
    Selection chosen; /* the samples' rows */
    Samples samples;
    Params params;
} Preparation;

static void preparation_clear(Preparation *preparation)
{
    arena_clear(&preparation->arena);
}

#define PREPARATION(name) __attribute__((cleanup(preparation_clear))) Preparation name = {0}

static void find_limits(Model *model, const Measurements *data, const Measured *measured)
{
    double lowest = INFINITY;
    int load = model->domain.load_input;
    model->lightest = model->lightest_own = INFINITY;
    for (size_t i = 0; i < measured->all.rows; i++) {
        size_t row = measured->all.row[i];
        if (!measured->is_case[row])
            continue;
        lowest = fmin(lowest, data->target[row]);
        if (load != NO_INPUT) {
            model->lightest = fmin(model->lightest, measured->all.x[load][row]);
            model->lightest_own = fmin(model->lightest_own, data->x[load][row]);
        }
    }
    if (data->target_is_bsfc)
        model->floor = clamp(lowest, engine_efficiency(data->engine, POSSIBLE_EFFICIENCY),
                             engine_efficiency(data->engine, CREDIBLE_EFFICIENCY));
    else
        model->floor = data->target == data->fuel_g_h ? 0 : -INFINITY;
}

/* A method that models fuel gets every row but those below the motoring curve, where fuel has a kink. */
static bool choose_rows(Model *model, const Measurements *data, Preparation *preparation)
{
    const Measured *measured = &preparation->measured;
    const Selection *all = &measured->all;
    Arena *arena = &preparation->arena;
    int load = model->domain.load_input;
    if (measured->fuel && model->method->models_fuel) {
        bool *keep = ARENA_NEW(arena, bool, data->rows);
        for (size_t i = 0; keep && i < all->rows; i++) {
            size_t row = all->row[i];
            double speed = data->speed_rpm ? data->speed_rpm[row] : NAN;
            keep[row] =
                measured->fuel[row] > 0 || !unloaded_is_beyond(&model->unloaded, speed, all->x[load][row]);
        }
        if (!keep || !selection_filter(all, keep, arena, &preparation->chosen))
            return false;
        model->is_fuel = selection_varies(&preparation->chosen, load);
    }
    return model->is_fuel || selection_filter(all, measured->is_case, arena, &preparation->chosen);
}

static bool build_samples(Model *model, const Measurements *data, Preparation *preparation)
{
    Selection *chosen = &preparation->chosen;
    Samples *samples = &preparation->samples;
    Arena *arena = &preparation->arena;
    RowSet rows = {chosen->rows, chosen->row};
    size_t *group = ARENA_UNSET(arena, size_t, chosen->rows);
    *samples =
        (Samples){.y = rows_gather(model->is_fuel ? preparation->measured.fuel : data->target, &rows, arena),
                  .is_fuel = model->is_fuel,
                  .group = group,
                  .groups = group ? repeats_group(chosen, group) : 0};
    int load = model->domain.load_input;
    if (load != NO_INPUT && !model->is_fuel) {
        chosen->x[load] = data->x[load];
        selection_find_range(chosen, load);
    }
    for (size_t input = 0; input < chosen->inputs; input++)
        if (selection_varies(chosen, input))
            model->axes[model->axis_count++] =
                (MethodAxis){input, chosen->min[input], chosen->max[input] - chosen->min[input]};
    samples->points = model_empty_points(model, chosen->rows);
    for (size_t a = 0; a < model->axis_count; a++) {
        const MethodAxis *axis = &model->axes[a];
        const double *x = samples->points.x[a] = rows_gather(chosen->x[axis->input], &rows, arena);
        double *unit = ARENA_UNSET(arena, double, chosen->rows);
        for (size_t i = 0; !arena->failed && i < chosen->rows; i++)
            unit[i] = (x[i] - axis->min) / axis->span;
        samples->points.unit[a] = unit;
    }
    for (size_t i = 0; samples->y && i < chosen->rows; i++)
        model->typical += samples->y[i] / (double)chosen->rows;
    return !arena->failed && samples->groups > 0;
}

/* Parameters name the model's inputs, and the method counts only its axes. */
static bool renumber_inputs(const Model *model, Params *params, Fault *fault)
{
    const Method *method = model->method;
    for (size_t p = 0; p < method->param_count; p++) {
        if (method->params[p].type != PARAM_INPUT)
            continue;
        int input = (int)params->at[p].number;
        int wanted = input == NO_INPUT ? model->domain.load_input : input;
        size_t axis = 0;
        while (axis < model->axis_count && (int)model->axes[axis].input != wanted)
            axis++;
        if (axis == model->axis_count && input != NO_INPUT)
            return fault_in_member(fault, "/params", "%s never varies. Name another input as \"%s\".",
                                   model->domain.input[input].name, method->params[p].name);
        params->at[p].number = axis < model->axis_count ? (double)axis : 0;
    }
    return true;
}

/* Fills in what the model knows before its method has run. Its curves are still borrowed from the data. */
static bool prepare(Model *model, const Measurements *data, const RowSet *rows, const Recipe *recipe,
                    Preparation *preparation, Fault *fault)
{
    Measured *measured = &preparation->measured;
    if (!measured_find(data, rows, &preparation->arena, measured, fault))
        return false;
    model->domain = measured->domain;
    model->method = recipe->method;
    model->response = (Response){.is_bsfc = data->target_is_bsfc, .validation = {NAN, NAN, NAN, NAN, NAN}};
    snprintf(model->response.name, NAME_SIZE, "%s", data->target_name);
    find_limits(model, data, measured);
    if ((measured->fuel && !unloaded_find(&model->unloaded, measured, &model->arena)) ||
        !choose_rows(model, data, preparation) || !build_samples(model, data, preparation))
        return fault_no_memory(fault);
    size_t points =
        preparation->samples.groups < measured->cases ? preparation->samples.groups : measured->cases;
    if (points < MIN_POINTS || model->axis_count == 0)
        return fault_set(
            fault, FAULT_UNUSABLE,
            "There are too few points: a model needs at least %d different ones that have %s and "
            "every input, and found %zu. Measure more, or choose inputs that vary.",
            MIN_POINTS, data->target_name, model->axis_count ? points : 1);
    preparation->params = recipe->params;
    return renumber_inputs(model, &preparation->params, fault) &&
           (!recipe->method->check ||
            recipe->method->check(&preparation->samples, &preparation->params, fault));
}

bool model_check(const Measurements *data, const RowSet *rows, const Recipe *recipe, Cost *cost, Fault *fault)
{
    PREPARATION(preparation);
    Model model = {0};
    bool valid = prepare(&model, data, rows, recipe, &preparation, fault);
    arena_clear(&model.arena);
    if (!valid)
        return false;
    const Points *points = &preparation.samples.points;
    double cells = (double)points->rows * (double)(points->inputs + 3);
    *cost =
        recipe->method->cost(points->rows, preparation.samples.groups, points->inputs, &preparation.params);
    cost->bytes += BYTES_PER_CELL * cells;
    cost->seconds += SECONDS_PER_CELL * cells;
    return true;
}

static Curve torque_curve(const Model *model, const Curve *curve, InputKind form, Arena *arena)
{
    const Domain *domain = &model->domain;
    Curve copy = curve_with_room(curve->count, arena);
    for (size_t i = 0; !arena->failed && i < curve->count; i++) {
        /* A curve that was traced without a speed input has a single point, and no speed of its own. */
        bool has_speed = curve != &model->unloaded.motoring || domain->speed_input != NO_INPUT;
        double speed = has_speed ? curve->speed_rpm[i] : domain->fixed_speed_rpm;
        double torque = engine_convert_load(&domain->engine, speed, curve->torque_nm[i], form, INPUT_TORQUE);
        if (isfinite(speed) && isfinite(torque))
            curve_append(&copy, speed, torque);
    }
    return copy;
}

static void own_curves(Model *model)
{
    Engine *engine = &model->domain.engine;
    engine->full_load = torque_curve(model, &engine->full_load, INPUT_TORQUE, &model->arena);
    if (engine->motoring.count > 0)
        engine->motoring = torque_curve(model, &engine->motoring, INPUT_TORQUE, &model->arena);
    else
        engine->motoring =
            torque_curve(model, &model->unloaded.motoring, domain_linear_form(&model->domain), &model->arena);
}

static void pass_verdicts(const Model *model, const Measurements *data, const Preparation *preparation,
                          const HeldOut *held_out, const Verdicts *verdicts)
{
    Query query = {.rows = data->rows};
    memcpy(query.x, data->x, sizeof query.x);
    for (size_t i = 0; i < preparation->chosen.rows; i++) {
        size_t row = preparation->chosen.row[i];
        verdicts->outlier[row] = held_out->outlier[i];
        if (preparation->measured.is_case[row])
            model_interpret(model, &query, row, held_out->mean[i],
                            model->method->has_margin ? held_out->margin[i] : NAN, &verdicts->predictions);
    }
}

static void warn_of_unused(const Model *model, const Measurements *data, const RowSet *rows,
                           const Measured *measured, Notes *notes)
{
    size_t skipped = (rows ? rows->count : data->rows) - measured->all.rows;
    if (skipped > 0)
        notes_warn(notes, "%zu %s no value for %s or for an input, and %s left out.", skipped,
                   skipped == 1 ? "row has" : "rows have", data->target_name, skipped == 1 ? "was" : "were");
    for (size_t input = 0; input < data->inputs; input++)
        if (!model->region.varies[input])
            notes_warn(notes,
                       "%s never varies, so its effect is unknown and other values are outside the "
                       "measured region.",
                       data->input[input].name);
}

static bool fit_method(Model *model, const Measurements *data, Preparation *preparation,
                       const Context *context, Notes *notes, const Verdicts *verdicts, Fault *fault)
{
    const Method *method = model->method;
    Arena *scratch = &preparation->arena;
    size_t judged = verdicts ? preparation->chosen.rows : 0;
    HeldOut held_out = {ARENA_NEW(scratch, double, judged), ARENA_NEW(scratch, double, judged),
                        ARENA_NEW(scratch, bool, judged)};
    model->state = arena_zeroed(&model->arena, 1, method->state_size);
    own_curves(model);
    if (scratch->failed || model->arena.failed)
        return fault_no_memory(fault);
    Fit fit = {.samples = &preparation->samples,
               .params = &preparation->params,
               .context = context,
               .arena = &model->arena,
               .notes = notes,
               .held_out = verdicts ? &held_out : NULL};
    if (!context_proceed(context, fault) || !method->fit(model->state, &fit, fault))
        return false;
    if (verdicts)
        pass_verdicts(model, data, preparation, &held_out, verdicts);
    return true;
}

Model *model_fit_judging(const Measurements *data, const RowSet *rows, const Recipe *recipe,
                         const Context *context, Notes *notes, const Verdicts *verdicts, Fault *fault)
{
    PREPARATION(preparation);
    Model *model = calloc(1, sizeof *model);
    if (!model) {
        fault_no_memory(fault);
        return NULL;
    }
    if (prepare(model, data, rows, recipe, &preparation, fault) &&
        region_find(&model->region, &preparation.measured, context, &model->arena, notes, fault) &&
        fit_method(model, data, &preparation, context, notes, verdicts, fault)) {
        warn_of_unused(model, data, rows, &preparation.measured, notes);
        return model;
    }
    model_free(model);
    return NULL;
}

Model *model_fit(const Measurements *data, const RowSet *rows, const Recipe *recipe, const Context *context,
                 Notes *notes, Fault *fault)
{
    return model_fit_judging(data, rows, recipe, context, notes, NULL, fault);
}
