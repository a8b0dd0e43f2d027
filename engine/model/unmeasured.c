/* A model without a measurement, which knows only what `auto` assumes of any engine, or of a change from a
 * former model. Plans are made from it. */
#include "engine/model/transfer.h"

#include <stdlib.h>

/* The former model's own points set the scale, as they will in the fit. */
static const Prior *prior_of_change(Predictor *predictor, Samples *space, Arena *arena)
{
    const Predictor *source = predictor->former.source;
    predictor->response = source->response;
    if (predictor->is_fuel)
        predictor->response.transform = TRANSFORM_NONE;
    predictor->log_offset = source->log_offset;
    predictor->typical = source->typical;
    predictor->floor = source->floor;
    Query known;
    if (!transfer_points(&predictor->former, predictor->domain, arena, &known) ||
        !predictor_points(&space->points, predictor, &known, NULL, 0, known.rows, false, arena))
        return NULL;
    space->y = space->points.covariate[COVARIATE_FORMER];
    return transfer_prior(predictor, space, arena);
}

/* Whether the fit will model fuel per revolution, given a load. */
static bool expects_fuel(const Former *former)
{
    return !former->model ||
           (follows_fuel(former->source) && former->source->response.amount != FUEL_AS_EFFICIENCY);
}

static const void *unmeasured_state(Predictor *predictor)
{
    static const double ENDS[] = {0, 1};
    const Domain *domain = predictor->domain;
    InputKind linear = domain_linear_form(domain);
    double ends[MAX_INPUTS][COUNT_OF(ENDS)];
    Samples space = {.points.rows = COUNT_OF(ENDS)};
    for (size_t input = 0; input < domain->inputs; input++) {
        bool is_load = (int)input == domain->load_input;
        double *range = ends[input];
        range[0] = is_load ? domain->min_load[linear] : domain->min[input];
        range[1] = is_load ? domain->max_load[linear] : domain->max[input];
        if (!(range[0] < range[1]))
            continue;
        space.points.x[space.points.inputs] = range;
        space.points.unit[space.points.inputs++] = ENDS;
        predictor->axes[predictor->axis_count++] = (MethodAxis){input, range[0], range[1] - range[0]};
        predictor->is_fuel |= is_load && expects_fuel(&predictor->former);
    }
    predictor->response.is_bsfc = predictor->is_fuel;
    space.linear_input = predictor_fuel_axis(predictor, domain->load_input);
    space.per_input = predictor_fuel_axis(predictor, domain->speed_input);
    Arena *arena = &predictor->arena;
    return priors_unmeasured(predictor->former.model ? prior_of_change(predictor, &space, arena)
                                                     : priors_for(&space, &FITTED_PRIORS, arena),
                             arena);
}

Model *model_unmeasured(const Domain *domain, const Model *prior, Fault *fault)
{
    Model *model = calloc(1, sizeof *model);
    Predictor *predictor = model ? model_add_predictor(model, method_find("auto")) : NULL;
    if (predictor) {
        model->domain = *domain;
        if (!prior || transfer_match(&predictor->former, &model->domain, prior, prior->predictor[0], fault))
            predictor->state = (void *)unmeasured_state(predictor);
    }
    if (predictor && predictor->state && predictor->axis_count > 0)
        return model;
    if (predictor && predictor->state)
        fault_set(fault, FAULT_UNUSABLE,
                  "The space is a single point. Give an input a range, or give more candidates.");
    fault_no_memory(fault);
    model_free(model);
    return NULL;
}
