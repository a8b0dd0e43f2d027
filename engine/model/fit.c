/* From measurements to the samples that a method sees, and from its fit to a model. */
#include "engine/model/transfer.h"
#include "engine/priors.h"

#include <stdio.h>
#include <stdlib.h>

enum { MIN_POINTS = 3 }; /* two always lie on a line, and leave nothing to test it with */

/* No prediction is more efficient than the best two-stroke marine diesels, unless a measurement is; and never
 * by much. */
static const double CREDIBLE_EFFICIENCY = 0.55, POSSIBLE_EFFICIENCY = 0.6;
/* Of the highest value: about what an analyser resolves, which stands in where it reads zero or less. */
static const double LOG_OFFSET = 0.01;
/* What this layer itself takes for each cell of the samples. */
static const double BYTES_PER_CELL = 20, SECONDS_PER_CELL = 3e-8;
static const double COPIES_OF_PRIOR = 3; /* as bytes, within the model, and within the model's bytes */
/* In log probability. That the user names a prior is some evidence for it. */
static const double PRIOR_LOG_ODDS = 1;

typedef struct {
    Arena arena;
    Model *model;
    Measured measured;
    Selection chosen; /* the samples' rows */
    Samples samples;
    Params params;
    const Prior *prior;
    double evidence; /* as in a Fit */
} Preparation;

static void preparation_clear(Preparation *preparation)
{
    model_free(preparation->model);
    arena_clear(&preparation->arena);
}

#define PREPARATION(name) __attribute__((cleanup(preparation_clear))) Preparation name = {0}

static void find_limits(Predictor *predictor, const Measurements *data, const Measured *measured)
{
    double lowest = INFINITY, highest = -INFINITY;
    int load = predictor->domain->load_input;
    predictor->lightest = predictor->lightest_own = INFINITY;
    for (size_t i = 0; i < measured->all.rows; i++) {
        size_t row = measured->all.row[i];
        if (!measured->is_case[row])
            continue;
        lowest = fmin(lowest, data->target[row]);
        highest = fmax(highest, data->target[row]);
        if (load != NO_INPUT) {
            predictor->lightest = fmin(predictor->lightest, measured->all.x[load][row]);
            predictor->lightest_own = fmin(predictor->lightest_own, data->x[load][row]);
        }
    }
    if (data->target_is_bsfc && isnan(data->engine->fuel_lhv_mj_kg))
        predictor->floor = lowest / 2; /* of several fuels, so no efficiency bounds it */
    else if (data->target_is_bsfc)
        predictor->floor = clamp(lowest, engine_efficiency(data->engine, POSSIBLE_EFFICIENCY),
                                 engine_efficiency(data->engine, CREDIBLE_EFFICIENCY));
    else
        predictor->floor = target_is_never_negative(data, lowest, highest) ? 0 : -INFINITY;
    if (predictor->response.transform == TRANSFORM_LOG && lowest <= 0)
        predictor->log_offset = LOG_OFFSET * highest - 2 * lowest;
}

/* A method that models fuel gets every row but those below the motoring curve, where fuel has a kink. */
static bool choose_rows(Predictor *predictor, const Measurements *data, Preparation *preparation)
{
    const Measured *measured = &preparation->measured;
    const Selection *all = &measured->all;
    Arena *arena = &preparation->arena;
    int load = predictor->domain->load_input;
    if (measured->fuel && predictor->method->prefers_linear && data->target_amount != FUEL_AS_EFFICIENCY &&
        predictor->response.transform == TRANSFORM_NONE) {
        bool *keep = ARENA_NEW(arena, bool, data->rows);
        for (size_t i = 0; keep && i < all->rows; i++) {
            size_t row = all->row[i];
            double speed = data->speed_rpm ? data->speed_rpm[row] : NAN;
            keep[row] =
                measured->fuel[row] > 0 || !no_load_is_beyond(&predictor->no_load, speed, all->x[load][row]);
        }
        if (!keep || !selection_filter(all, keep, arena, &preparation->chosen))
            return false;
        predictor->is_fuel = selection_varies(&preparation->chosen, load);
    }
    return predictor->is_fuel || selection_filter(all, measured->is_case, arena, &preparation->chosen);
}

static const double *sample_values(const Predictor *predictor, const double *column, const RowSet *rows,
                                   Arena *arena)
{
    if (predictor->response.transform == TRANSFORM_NONE)
        return rows_gather(column, rows, arena);
    double *values = ARENA_UNSET(arena, double, rows->count);
    for (size_t i = 0; values && i < rows->count; i++)
        values[i] = log(column[rows->index[i]] + predictor->log_offset);
    return values;
}

static bool build_samples(Predictor *predictor, const Measurements *data, Preparation *preparation)
{
    Selection *chosen = &preparation->chosen;
    Samples *samples = &preparation->samples;
    Arena *arena = &preparation->arena;
    RowSet rows = {chosen->rows, chosen->row};
    size_t *group = ARENA_UNSET(arena, size_t, chosen->rows);
    *samples = (Samples){.y = sample_values(predictor,
                                            predictor->is_fuel ? preparation->measured.fuel : data->target,
                                            &rows, arena),
                         .group = group,
                         .groups = group ? selection_group(chosen, group) : 0};
    int load = predictor->domain->load_input;
    if (load != NO_INPUT && !predictor->is_fuel) {
        chosen->x[load] = data->x[load];
        selection_find_range(chosen, load);
    }
    for (size_t input = 0; input < chosen->inputs; input++)
        if (selection_varies(chosen, input))
            predictor->axes[predictor->axis_count++] =
                (MethodAxis){input, chosen->min[input], chosen->max[input] - chosen->min[input]};
    samples->points = (Points){.rows = chosen->rows, .inputs = predictor->axis_count};
    samples->linear_input = predictor_fuel_axis(predictor, load);
    samples->per_input = predictor_fuel_axis(predictor, predictor->domain->speed_input);
    for (size_t a = 0; a < predictor->axis_count; a++) {
        const MethodAxis *axis = &predictor->axes[a];
        const double *x = samples->points.x[a] = rows_gather(chosen->x[axis->input], &rows, arena);
        double *unit = ARENA_UNSET(arena, double, chosen->rows);
        for (size_t i = 0; !arena->failed && i < chosen->rows; i++)
            unit[i] = (x[i] - axis->min) / axis->span;
        samples->points.unit[a] = unit;
    }
    for (size_t i = 0; samples->y && i < chosen->rows; i++)
        predictor->typical += samples->y[i] / (double)chosen->rows;
    return !arena->failed && samples->groups > 0;
}

/* Parameters name the model's inputs, and the method counts only its axes. */
static bool renumber_inputs(const Predictor *predictor, Params *params, Fault *fault)
{
    const Method *method = predictor->method;
    for (size_t p = 0; p < method->param_count; p++) {
        if (method->params[p].type != PARAM_INPUT)
            continue;
        int input = (int)params->at[p].number;
        int wanted = input == NO_INPUT ? predictor->domain->load_input : input;
        size_t axis = 0;
        while (axis < predictor->axis_count && (int)predictor->axes[axis].input != wanted)
            axis++;
        if (axis == predictor->axis_count && input != NO_INPUT)
            return fault_in_member(fault, "/params", "%s never varies. Name another input as \"%s\".",
                                   predictor->domain->input[input].name, method->params[p].name);
        params->at[p].number = axis < predictor->axis_count ? (double)axis : 0;
    }
    return true;
}

/* A model with all that it knows before its method has run. Its curves are still borrowed from the data. */
static bool prepare(Preparation *preparation, const Measurements *data, const RowSet *rows,
                    const Recipe *recipe, Fault *fault)
{
    Measured *measured = &preparation->measured;
    if (!measured_find(data, rows, &preparation->arena, measured, fault))
        return false;
    preparation->model = calloc(1, sizeof(Model));
    Predictor *predictor =
        preparation->model ? model_add_predictor(preparation->model, recipe->method) : NULL;
    if (!predictor)
        return fault_no_memory(fault);
    preparation->model->domain = measured->domain;
    predictor->response.is_bsfc = data->target_is_bsfc;
    predictor->response.amount = data->target_amount;
    predictor->response.transform = recipe->transform;
    snprintf(predictor->response.name, NAME_SIZE, "%s", data->target_name);
    find_limits(predictor, data, measured);
    if ((measured->fuel && !no_load_find(&predictor->no_load, measured, &predictor->arena)) ||
        !choose_rows(predictor, data, preparation) || !build_samples(predictor, data, preparation))
        return fault_no_memory(fault);
    size_t points =
        preparation->samples.groups < measured->cases ? preparation->samples.groups : measured->cases;
    if (points < MIN_POINTS || predictor->axis_count == 0)
        return fault_set(
            fault, FAULT_UNUSABLE,
            "There are too few points: a model needs at least %d different ones that have %s and "
            "every input, and found %zu. Measure more, or choose inputs that vary.",
            MIN_POINTS, data->target_name, predictor->axis_count ? points : 1);
    preparation->params = recipe->params;
    return renumber_inputs(predictor, &preparation->params, fault) &&
           (!recipe->method->check ||
            recipe->method->check(&preparation->samples, &preparation->params, fault));
}

/* Leaves `former` empty if there is no prior for this target, or if the measurements supersede it. */
static bool find_former(Former *former, ExtendedMeasurements *extended, const Measurements *data,
                        const RowSet *rows, const Recipe *recipe, Arena *arena, Fault *fault)
{
    const Predictor *source = transfer_source(recipe->prior, data->target_name);
    Measured measured;
    *former = (Former){0};
    if (source && !(measured_find(data, rows, arena, &measured, fault) &&
                    transfer_match(former, &measured.domain, recipe->prior, source, fault) &&
                    transfer_extend(extended, former, data, rows, &measured, arena, fault)))
        return false;
    if (source && extended->is_superseded)
        *former = (Former){0};
    return true;
}

/* The samples span the extended measurements, and those of the first `measured` rows alone remain. */
static bool prepare_change(Preparation *preparation, const Former *former, size_t measured, Fault *fault)
{
    Predictor *predictor = preparation->model->predictor[0];
    Samples *samples = &preparation->samples;
    predictor->former = *former;
    preparation->prior = transfer_prior(predictor, samples, &preparation->arena);
    size_t rows = 0;
    for (samples->groups = 0; rows < samples->points.rows && preparation->chosen.row[rows] < measured; rows++)
        samples->groups += samples->group[rows] == samples->groups;
    samples->points.rows = preparation->chosen.rows = rows;
    if (rows == 0)
        return fault_set(fault, FAULT_UNUSABLE, "There are too few points: no row has %s under load.",
                         predictor->response.name);
    return predictor_add_covariates(predictor, &samples->points, &preparation->arena) ||
           fault_no_memory(fault);
}

bool model_check(const Measurements *data, const RowSet *rows, const Recipe *recipe, Cost *cost, Fault *fault)
{
    PREPARATION(preparation);
    Former former;
    ExtendedMeasurements extended;
    if (!find_former(&former, &extended, data, rows, recipe, &preparation.arena, fault) ||
        !prepare(&preparation, former.model ? &extended.data : data, former.model ? &extended.rows : rows,
                 recipe, fault))
        return false;
    const Points *points = &preparation.samples.points;
    double cells = (double)points->rows * (double)(points->inputs + 3);
    *cost =
        recipe->method->cost(points->rows, preparation.samples.groups, points->inputs, &preparation.params);
    cost->bytes +=
        BYTES_PER_CELL * cells + (former.model ? COPIES_OF_PRIOR * (double)model_bytes(former.model) : 0);
    cost->seconds += SECONDS_PER_CELL * cells;
    return true;
}

static void warn_of_unused(const Predictor *predictor, const Measurements *data, const RowSet *rows,
                           const Measured *measured, Notes *notes)
{
    size_t skipped = rows_count(rows, data->rows) - measured->all.rows;
    if (skipped > 0)
        notes_warn(notes, "%zu %s no value for %s or for an input, and %s left out.", skipped,
                   skipped == 1 ? "row has" : "rows have", data->target_name, skipped == 1 ? "was" : "were");
    for (size_t input = 0; input < data->inputs; input++)
        if (!predictor->region.varies[input])
            notes_warn(notes,
                       "%s never varies, so its effect is unknown and other values are outside the "
                       "measured region.",
                       data->input[input].name);
}

static bool fit_method(Predictor *predictor, const Measurements *data, Preparation *preparation,
                       const Context *context, Notes *notes, const HeldOutRows *by_row, Fault *fault)
{
    const Method *method = predictor->method;
    Arena *scratch = &preparation->arena;
    size_t rows = by_row ? preparation->chosen.rows : 0;
    HeldOut held_out = {ARENA_NEW(scratch, double, rows), ARENA_NEW(scratch, double, rows),
                        ARENA_NEW(scratch, bool, rows)};
    predictor->state = arena_zeroed(&predictor->arena, 1, method->state_size);
    if (method->needs_prior && !preparation->prior)
        preparation->prior = priors_for(&preparation->samples, &FITTED_PRIORS, scratch);
    if (scratch->failed || predictor->arena.failed)
        return fault_no_memory(fault);
    Fit fit = {.samples = &preparation->samples,
               .params = &preparation->params,
               .prior = preparation->prior,
               .context = context,
               .arena = &predictor->arena,
               .notes = notes,
               .held_out = by_row ? &held_out : NULL,
               .evidence = &preparation->evidence};
    if (!context_proceed(context, fault) || !method->fit(predictor->state, &fit, fault))
        return false;
    Query query = measurements_query(data);
    for (size_t i = 0; i < rows; i++) {
        size_t row = preparation->chosen.row[i];
        /* A row that lies within its own interval is no outlier, whatever its repeats are. */
        by_row->outlier[row] = held_out.outlier[i] &&
                               !(fabs(preparation->samples.y[i] - held_out.mean[i]) <= held_out.margin[i]);
        if (preparation->measured.is_case[row])
            predictor_interpret(predictor, &query, row, held_out.mean[i],
                                method->has_margin ? held_out.margin[i] : NAN, &by_row->predictions);
    }
    return true;
}

static bool find_discrepancy(Predictor *predictor, Preparation *preparation, Fault *fault)
{
    if (!predictor->method->has_margin)
        return true;
    const Samples *samples = &preparation->samples;
    Arena *scratch = &preparation->arena;
    Discrepancy *discrepancy = &predictor->discrepancy;
    Selection chosen = preparation->chosen;
    for (size_t input = 0; input < chosen.inputs; input++) {
        chosen.x[input] = preparation->measured.all.x[input];
        selection_find_range(&chosen, input);
    }
    /* Kriging keeps its published variance wherever it sees the input: a variogram is fitted to the gaps
     * already. */
    bool is_calibrated = predictor->method->needs_prior;
    FullLoadEdge edge = {0};
    if (is_calibrated)
        full_load_edge_find(&edge, predictor->domain, &chosen);
    Points points = samples->points;
    points.rows = edge.count;
    for (size_t column = 0; column < points_columns(&points); column++) {
        const double **values = points_column(&points, column);
        *values = rows_gather(*values, &(RowSet){edge.count, edge.sample}, scratch);
    }
    double mean[SPEED_STRIPS], margin[SPEED_STRIPS];
    *discrepancy = discrepancy_new(samples, predictor->response.is_bsfc || predictor->is_fuel);
    return (!scratch->failed &&
            (edge.count == 0 ||
             predictor->method->predict(predictor->state, &points, mean, margin, scratch)) &&
            discrepancy_find_overruled(discrepancy, &edge, samples->y, mean, margin, &predictor->arena) &&
            (predictor->former.model /* whose intervals have its gaps */ ||
             discrepancy_find_gaps(discrepancy, predictor->domain, &chosen, !is_calibrated,
                                   &predictor->arena))) ||
           fault_no_memory(fault);
}

/* One fit: afresh, or with `former` the change from that. */
typedef struct {
    const Measurements *data;
    const RowSet *rows;
    const Former *former;
    size_t measured; /* the rows before the former model's points */
} FitCandidate;

static bool fit_candidate(Preparation *preparation, const FitCandidate *candidate, const Recipe *recipe,
                          const Context *context, Notes *notes, const HeldOutRows *by_row, Fault *fault)
{
    return prepare(preparation, candidate->data, candidate->rows, recipe, fault) &&
           (!candidate->former ||
            prepare_change(preparation, candidate->former, candidate->measured, fault)) &&
           fit_method(preparation->model->predictor[0], candidate->data, preparation, context, notes, by_row,
                      fault);
}

/* Minus infinity if the candidate cannot be fitted, as from one or two points afresh. */
static double evidence_for(const FitCandidate *candidate, const Recipe *recipe, const Context *context)
{
    PREPARATION(preparation);
    Context quiet = *context;
    quiet.share = 0;
    return fit_candidate(&preparation, candidate, recipe, &quiet, NULL, NULL, &(Fault){0})
               ? preparation.evidence
               : -INFINITY;
}

Model *model_fit_holding_out(const Measurements *data, const RowSet *rows, const Recipe *recipe,
                             const Context *context, Notes *notes, const HeldOutRows *by_row, Fault *fault)
{
    PREPARATION(preparation);
    Former former;
    ExtendedMeasurements extended;
    if (!find_former(&former, &extended, data, rows, recipe, &preparation.arena, fault))
        return NULL;
    FitCandidate chosen = {data, rows, .former = NULL},
                 change = {&extended.data, &extended.rows, &former, data->rows};
    if (former.model &&
        evidence_for(&change, recipe, context) + PRIOR_LOG_ODDS >= evidence_for(&chosen, recipe, context))
        chosen = change;
    if (recipe->prior)
        notes_text(notes, "prior", "%s",
                   chosen.former                                       ? "used"
                   : former.model                                      ? "contradicted"
                   : transfer_source(recipe->prior, data->target_name) ? "superseded"
                                                                       : "lacks this target");
    if (former.model && !chosen.former)
        notes_warn(notes, "The prior was not used, since the measurements are explained better without it.");
    if (!fit_candidate(&preparation, &chosen, recipe, context, notes, by_row, fault) ||
        !model_own_curves(preparation.model, fault))
        return NULL;
    Model *model = preparation.model;
    Predictor *predictor = model->predictor[0];
    if (!region_find(&predictor->region, &preparation.measured, context, &predictor->arena, notes, fault) ||
        !find_discrepancy(predictor, &preparation, fault) ||
        (chosen.former && !transfer_own(&predictor->former, fault)))
        return NULL;
    warn_of_unused(predictor, chosen.data, chosen.rows, &preparation.measured, notes);
    preparation.model = NULL;
    return model;
}

Model *model_fit(const Measurements *data, const RowSet *rows, const Recipe *recipe, const Context *context,
                 Notes *notes, Fault *fault)
{
    return model_fit_holding_out(data, rows, recipe, context, notes, NULL, fault);
}
