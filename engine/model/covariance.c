/* How a model's errors go together: its method's covariance, carried to the value or the fuel flow. */
#include "engine/model/transfer.h"
#include "estimators/gp/ensemble.h"

#include <assert.h>
#include <float.h>
#include <string.h>

static const double DIFFERENCE_STEP = 1e-6; /* relative: far above rounding, and far below any curvature */

/* The method's points for a query, its answers, and how much the value or the fuel flow changes with each. */
typedef struct {
    Points points;
    double *mean, *slope;
} Linearised;

static bool linearise(Linearised *at, const Predictor *predictor, const Query *query, bool of_fuel_flow,
                      Arena *arena)
{
    size_t rows = query->rows;
    double *mean = at->mean = ARENA_UNSET(arena, double, rows),
           *slope = at->slope = ARENA_UNSET(arena, double, rows);
    if (!predictor_points(&at->points, predictor, query, NULL, 0, rows, false, arena))
        return false;
    for (size_t first = 0; first < rows; first += PREDICT_BLOCK) {
        SCRATCH(scratch);
        Points block = points_block(&at->points, first);
        if (!predictor->method->predict(predictor->state, &block, mean + first, NULL, &scratch))
            return false;
    }
    Predictions out = {.value = of_fuel_flow ? NULL : slope, .fuel_g_h = of_fuel_flow ? slope : NULL};
    for (size_t row = 0; row < rows; row++) {
        double step = DIFFERENCE_STEP * (fabs(mean[row]) + fabs(predictor->typical)) + DBL_MIN;
        predictor_interpret(predictor, query, row, mean[row], NAN, &out);
        double before = slope[row];
        predictor_interpret(predictor, query, row, mean[row] + step, NAN, &out);
        slope[row] = isnan(before) ? 0 : (slope[row] - before) / step;
    }
    return true;
}

/* Without `noise`, it is that of the change from the former model. Fails only without memory. */
static bool predictor_covariance(const Predictor *predictor, bool of_fuel_flow, const Query *a,
                                 const Query *b, double *covariance, double *noise)
{
    assert(noise ? predictor->method->covariance != NULL : predictor->former.model != NULL);
    SCRATCH(scratch);
    Linearised from, to;
    if (!linearise(&from, predictor, a, of_fuel_flow, &scratch) ||
        !linearise(&to, predictor, b, of_fuel_flow, &scratch))
        return false;
    bool found =
        noise ? predictor->method->covariance(predictor->state, &from.points, &to.points, covariance, noise,
                                              &scratch) &&
                    discrepancy_covariance(&predictor->discrepancy, predictor->domain, a, from.mean, b,
                                           to.mean, covariance, noise)
              : ensemble_change_covariance(predictor->state, &from.points, &to.points, covariance, &scratch);
    for (size_t j = 0; found && noise && j < b->rows; j++)
        noise[j] *= to.slope[j] * to.slope[j];
    for (size_t i = 0; found && i < a->rows; i++)
        for (size_t j = 0; j < b->rows; j++)
            covariance[i * b->rows + j] *= from.slope[i] * to.slope[j];
    return found;
}

bool model_covariance(const Model *model, size_t response, bool of_fuel_flow, const Query *a, const Query *b,
                      double *covariance, double *noise, Fault *fault)
{
    assert(response < model->responses && noise);
    return predictor_covariance(model->predictor[response], of_fuel_flow, a, b, covariance, noise) ||
           fault_no_memory(fault);
}

bool model_unshared_covariance(const Model *model, const Model *other, size_t response, bool of_fuel_flow,
                               const Query *a, const Query *b, double *covariance, Fault *fault)
{
    const Predictor *own = model->predictor[response], *theirs = transfer_source(other, own->response.name);
    if (theirs && transfer_is_former(&theirs->former, model, own)) {
        memset(covariance, 0, a->rows * b->rows * sizeof *covariance);
        return true;
    }
    bool shares = theirs && (transfer_is_former(&own->former, other, theirs) ||
                             transfer_is_former(&own->former, theirs->former.model, theirs->former.source));
    SCRATCH(scratch);
    double *noise = ARENA_UNSET(&scratch, double, b->rows);
    return (noise && predictor_covariance(own, of_fuel_flow, a, b, covariance, shares ? NULL : noise)) ||
           fault_no_memory(fault);
}
