/* What a model holds, besides the means to predict. */
#include "engine/model/predictor.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const EdgePriors EDGE_PRIORS = {
    .reach = 10,                 /* far beyond any use, and near enough to keep every method finite */
    .idle_uncertainty = 0.3,     /* accessories and the idle calibration move it so far */
    .motoring_uncertainty = 0.5, /* a little over the worst that tools/motoring_accuracy.py finds */
    .unvalidated_error = 0.03,   /* what a rough method errs by on a usual map */
    .rough_below = 0.25,         /* from here down, friction rules BSFC */
};

Predictor *model_add_predictor(Model *model, const Method *method)
{
    assert(model->responses < MAX_RESPONSES);
    Predictor *predictor = malloc(sizeof *predictor);
    if (!predictor)
        return NULL;
    *predictor = (Predictor){.domain = &model->domain,
                             .method = method,
                             .edge = EDGE_PRIORS,
                             .response.validation = {NAN, NAN, NAN, NAN, NAN}};
    return model->predictor[model->responses++] = predictor;
}

void model_take_response(Model *model, Model *other)
{
    assert(model->responses < MAX_RESPONSES && other->responses == 1);
    Predictor *predictor = other->predictor[--other->responses];
    predictor->domain = &model->domain;
    model->predictor[model->responses++] = predictor;
}

/* A copy in Nm of a stated curve, or of one that was traced in the linear form of the load. */
static Curve torque_curve(Model *model, const Curve *curve, bool is_traced)
{
    InputKind form = is_traced ? domain_linear_form(&model->domain) : INPUT_TORQUE;
    Curve copy = curve_with_room(curve->count, &model->arena);
    for (size_t i = 0; !model->arena.failed && i < curve->count; i++) {
        double speed = curve->speed_rpm[i];
        /* A curve that was traced without a speed input has a single point, and no speed of its own. */
        if (is_traced && model->domain.speed_input == NO_INPUT)
            speed = model->domain.fixed_speed_rpm;
        double torque =
            engine_convert_load(&model->domain.engine, speed, curve->torque_nm[i], form, INPUT_TORQUE);
        if (isfinite(speed) && isfinite(torque))
            curve_append(&copy, speed, torque);
    }
    return copy;
}

bool model_own_curves(Model *model, Fault *fault)
{
    Engine *engine = &model->domain.engine;
    const NoLoad *no_load = &(NoLoad){0};
    for (size_t i = model->responses; i-- > 0;) /* an efficiency says nothing of motoring */
        if (follows_fuel(model->predictor[i]) && model->predictor[i]->response.amount != FUEL_AS_EFFICIENCY)
            no_load = &model->predictor[i]->no_load;
    bool is_traced = engine->motoring.count == 0;
    engine->full_load = torque_curve(model, &engine->full_load, false);
    engine->motoring = torque_curve(model, is_traced ? &no_load->motoring : &engine->motoring, is_traced);
    model->domain.motoring_is_estimate = no_load->is_estimate;
    return !model->arena.failed || fault_no_memory(fault);
}

void model_free(Model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->responses; i++) {
        model_free(model->predictor[i]->former.owned);
        arena_clear(&model->predictor[i]->arena);
        free(model->predictor[i]);
    }
    arena_clear(&model->arena);
    free(model);
}

size_t model_bytes(const Model *model)
{
    size_t bytes = sizeof *model + model->arena.bytes;
    for (size_t i = 0; i < model->responses; i++) {
        const Predictor *predictor = model->predictor[i];
        bytes += sizeof *predictor + predictor->arena.bytes +
                 (predictor->former.owned ? model_bytes(predictor->former.owned) : 0);
    }
    return bytes;
}

const Domain *model_domain(const Model *model)
{
    return &model->domain;
}

const Method *model_method(const Model *model)
{
    return model->predictor[0]->method;
}

size_t model_response_count(const Model *model)
{
    return model->responses;
}

const Response *model_response(const Model *model, size_t response)
{
    assert(response < model->responses);
    return &model->predictor[response]->response;
}

const TrainingPoints *model_training_points(const Model *model, size_t response)
{
    assert(response < model->responses);
    return &model->predictor[response]->training;
}

bool model_left_out(const Model *model, size_t row)
{
    return row / CHAR_BIT < model->row_bytes && !(model->chosen[row / CHAR_BIT] >> row % CHAR_BIT & 1);
}

bool model_is_annotated(const Model *model)
{
    return model->domain.columns > 0;
}

static void keep_training_points(Predictor *predictor, const Measurements *data, Selection *all)
{
    Arena *arena = &predictor->arena;
    RowSet kept = rows_spread(&(RowSet){all->rows, all->row}, 0, MAX_TRAINING_POINTS, all->row);
    double *number = ARENA_UNSET(arena, double, kept.count);
    for (size_t i = 0; number && i < kept.count; i++)
        number[i] = (double)kept.index[i] + 1;
    predictor->training =
        (TrainingPoints){{.rows = kept.count}, rows_gather(data->target, &kept, arena), number};
    for (size_t input = 0; input < data->inputs; input++)
        predictor->training.at.x[input] = rows_gather(data->x[input], &kept, arena);
}

/* Release 1.0.0 estimated no motoring load. It took an amount of fuel for any other target, so the method
 * answers for that down to zero load. */
static bool complete_no_load(Model *model, const Measurements *data, const Measured *measured, Fault *fault)
{
    Predictor *predictor = model->predictor[0];
    bool is_amount = data->target_amount != FUEL_NONE;
    predictor->response.amount = data->target_amount;
    if (!follows_fuel(predictor) || predictor->no_load.motoring.count > 0)
        return true;
    if (is_amount)
        predictor->lightest = predictor->lightest_own = 0;
    return (is_amount ? no_load_find : no_load_estimate_motoring)(&predictor->no_load, measured,
                                                                  &predictor->arena)
               ? model_own_curves(model, fault)
               : fault_no_memory(fault);
}

bool model_annotate(Model *model, const Measurements *data, const RowSet *rows, char *const *columns,
                    const Metrics *validation, Fault *fault)
{
    assert(model->responses == 1 && !model_is_annotated(model));
    Domain *domain = &model->domain;
    Predictor *predictor = model->predictor[0];
    SCRATCH(scratch);
    Measured measured;
    if (!measured_find(data, rows, &scratch, &measured, fault))
        return false;
    while (columns[domain->columns])
        domain->columns++;
    domain->column = arena_zeroed(&model->arena, domain->columns, sizeof *domain->column);
    for (size_t i = 0; domain->column && i < domain->columns; i++)
        snprintf(domain->column[i], NAME_SIZE, "%s", columns[i]);
    model->row_bytes = rows ? data->rows / CHAR_BIT + 1 : 0;
    model->chosen = ARENA_NEW(&model->arena, uint8_t, model->row_bytes);
    for (size_t i = 0; rows && model->chosen && i < rows->count; i++)
        model->chosen[rows->index[i] / CHAR_BIT] |= 1U << rows->index[i] % CHAR_BIT;
    memcpy(domain->input, data->input, sizeof domain->input);
    snprintf(predictor->response.unit, UNIT_SIZE, "%s", data->target_unit ? data->target_unit : "");
    if (validation)
        predictor->response.validation = *validation;
    if (!complete_no_load(model, data, &measured, fault))
        return false;
    keep_training_points(predictor, data, &measured.all);
    return !(model->arena.failed || predictor->arena.failed) || fault_no_memory(fault);
}
