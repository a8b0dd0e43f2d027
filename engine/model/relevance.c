/* Sobol's total effects by Jansen's estimator (1999): how much the prediction at a measured point changes
 * when one input takes its value from another such point. */
#include "engine/model/relevance.h"

#include "base/random.h"

enum { PAIRS = 512 }; /* they give a share to a few hundredths, in a small part of a fit's time */

bool relevance_find(const Model *model, const Measurements *data, const RowSet *rows,
                    double share[MAX_INPUTS], const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    Cases cases;
    if (!cases_find(data, rows, &scratch, &cases, fault))
        return false;
    size_t own[PAIRS], other[PAIRS];
    for (size_t i = 0; i < PAIRS; i++)
        own[i] = other[i] = cases.row[i * cases.count / PAIRS];
    Random random = random_stream(0, 0);
    random_shuffle(&random, other, PAIRS);

    Query query = {.rows = PAIRS};
    const double *swapped[MAX_INPUTS];
    for (size_t input = 0; input < data->inputs; input++) {
        query.x[input] = rows_gather(data->x[input], &(RowSet){PAIRS, own}, &scratch);
        swapped[input] = rows_gather(data->x[input], &(RowSet){PAIRS, other}, &scratch);
    }
    if (scratch.failed)
        return fault_no_memory(fault);
    double before[PAIRS], after[PAIRS], total = 0;
    if (!model_predict(model, &query, &(Predictions){.value = before}, context, fault))
        return false;
    for (size_t input = 0; input < data->inputs; input++) {
        Query changed = query;
        changed.x[input] = swapped[input];
        if (!model_predict(model, &changed, &(Predictions){.value = after}, context, fault))
            return false;
        share[input] = 0;
        for (size_t i = 0; i < PAIRS; i++)
            share[input] += isnan(after[i] - before[i]) ? 0 : pow(after[i] - before[i], 2);
        total += share[input];
    }
    for (size_t input = 0; input < data->inputs; input++)
        share[input] = total > 0 && isfinite(total) ? share[input] / total : 0;
    return true;
}
