#include "engine/answers/support.h"

#include <assert.h>
#include <math.h>

/* The least difference that counts: about what a bench repeats BSFC to, and for any other response, whose
 * zero may mean nothing, a share of its spread. */
static const double BSFC_RESOLUTION = 0.01, SPREAD_RESOLUTION = 0.1;
/* An interval that reaches up to so many resolutions is what a well-measured map has, and costs nothing. */
static const double USUAL_MARGIN = 5;
/* An unsupported claim costs this many times its size, so that no fall of the prediction makes up for it. */
static const double CLAIM_WEIGHT = 10;

/* The load is in its linear form, as in the measured region. */
static double coordinate(const Domain *domain, const Query *query, size_t input, size_t row)
{
    return query_input(domain, query, row, input, domain_linear_form(domain));
}

bool support_init(Support *support, Output output, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(output.model);
    const TrainingPoints *training = model_training_points(output.model, output.response);
    size_t rows = training->at.rows, count = 0;
    *support = (Support){
        .output = output, .measured = ARENA_UNSET(arena, double, rows), .spread = output_spread(output)};
    SCRATCH(scratch);
    double *x[MAX_INPUTS];
    for (size_t input = 0; input < domain->inputs; input++) {
        InputKind form = domain_linear_form(domain);
        double range = (int)input == domain->load_input ? domain->max_load[form] - domain->min_load[form]
                                                        : domain->max[input] - domain->min[input];
        support->scale[input] = range > 0 ? 1 / range : 0;
        x[input] = ARENA_UNSET(&scratch, double, rows);
    }
    if (scratch.failed || arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < rows; row++) {
        if (isnan(training->value[row]))
            continue;
        for (size_t input = 0; input < domain->inputs; input++)
            x[input][count] = coordinate(domain, &training->at, input, row) * support->scale[input];
        support->measured[count++] = training->value[row];
        support->mean_load +=
            (query_load(domain, &training->at, row, domain_linear_form(domain)) - support->mean_load) /
            (double)count;
    }
    return count == 0 ||
           kdtree_build(&support->tree, (const double *const *)x, domain->inputs, count, arena) ||
           fault_no_memory(fault);
}

/* Of about as many measurements as surround a point: two for each input, and two to spare. */
static double lowest_nearby(const Support *support, const Query *at, size_t row)
{
    const Domain *domain = model_domain(support->output.model);
    double point[MAX_INPUTS], lowest = NAN;
    for (size_t input = 0; input < domain->inputs; input++)
        point[input] = coordinate(domain, at, input, row) * support->scale[input];
    Neighbours found;
    kdtree_nearest(&support->tree, point, 2 * domain->inputs + 2, NULL, &found);
    for (size_t i = 0; i < found.count; i++)
        lowest = fmin(lowest, support->measured[support->tree.row[found.index[i]]]);
    return lowest;
}

bool support_penalties(const Support *support, const Query *at, double *penalty, Fault *fault)
{
    assert(at->rows <= PREDICT_BLOCK);
    const Domain *domain = model_domain(support->output.model);
    const Method *method = model_method(support->output.model);
    bool is_bsfc = output_response(support->output)->is_bsfc;
    double value[PREDICT_BLOCK], low[PREDICT_BLOCK], high[PREDICT_BLOCK];
    if (!output_predict(support->output, at, value, low, high, fault))
        return false;
    for (size_t row = 0; row < at->rows; row++) {
        double resolution = is_bsfc ? BSFC_RESOLUTION * value[row] : SPREAD_RESOLUTION * support->spread;
        double margin = isnan(high[row]) ? USUAL_MARGIN * resolution : high[row] - value[row];
        double shortfall = support->tree.count > 0 ? lowest_nearby(support, at, row) - value[row] : 0;
        /* An error in fuel flow is the larger in BSFC, the lighter the load. Only a covariance knows that. */
        if (is_bsfc && !method->covariance)
            margin *= fmax(support->mean_load / query_load(domain, at, row, domain_linear_form(domain)), 1);
        /* A validation says nothing of a method that swings wildly between its points. */
        if (!method->has_margin)
            margin = fmax(margin, shortfall - USUAL_MARGIN * resolution);
        /* A value below all measurements nearby is a claim, for which only a narrow interval can vouch. */
        double claim = fmin(margin, shortfall);
        penalty[row] =
            fmax(margin - USUAL_MARGIN * resolution, 0) + CLAIM_WEIGHT * fmax(claim - resolution, 0);
    }
    return true;
}
