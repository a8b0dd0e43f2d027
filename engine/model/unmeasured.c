/* A model without a measurement, which knows only what `auto` assumes of any engine. Plans are made from it.
 */
#include "engine/model/predictor.h"
#include "engine/priors.h"

#include <assert.h>
#include <stdlib.h>

static const void *state_of_any_engine(Predictor *predictor)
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
        predictor->is_fuel |= is_load;
    }
    predictor->response.is_bsfc = predictor->is_fuel;
    space.linear_input = predictor_fuel_axis(predictor, domain->load_input);
    space.per_input = predictor_fuel_axis(predictor, domain->speed_input);
    return priors_unmeasured(&space, &predictor->arena);
}

Model *model_unmeasured(const Domain *domain, const Model *prior, Fault *fault)
{
    (void)prior;
    Model *model = calloc(1, sizeof *model);
    Predictor *predictor = model ? model_add_predictor(model, method_find("auto")) : NULL;
    if (predictor) {
        model->domain = *domain;
        predictor->state = (void *)state_of_any_engine(predictor);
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
