#include "estimators/network/mlp.h"

#include "base/numeric.h"
#include "estimators/metrics.h"

/* In deviations. A query further out is answered as if it were here, so that floats cannot overflow. */
static const double FURTHEST_INPUT = 1e6;
/* In a prediction, as measured on networks too large for the cache. */
static const double SECONDS_PER_WEIGHT = 1e-10;

static const Param mlp_params[] = {MLP_PARAMS};

static Standardiser standardiser_of(const double *values, size_t count)
{
    Moments moments = moments_of(values, count);
    return (Standardiser){moments.mean, sqrt(moments.squares / count)};
}

static float standardise(Standardiser scaling, double value)
{
    double score = scaling.deviation > 0 ? (value - scaling.mean) / scaling.deviation : 0;
    return fabs(score) < FURTHEST_INPUT ? score : copysign(FURTHEST_INPUT, score);
}

Network mlp_shape(size_t inputs, const Params *params)
{
    const ParamValue *hidden = &params->at[MLP_HIDDEN];
    Network shape = {.activation = (Activation)params->at[MLP_ACTIVATION].number,
                     .depth = hidden->count,
                     .units = {inputs}};
    for (size_t layer = 0; layer < hidden->count; layer++)
        shape.units[layer + 1] = hidden->items[layer];
    return shape;
}

float *mlp_inputs(const Mlp *mlp, const Points *points, const size_t *rows, size_t count, Arena *arena)
{
    size_t stride = network_stride(points->inputs);
    float *x = ARENA_NEW(arena, float, (count * stride));
    for (size_t i = 0; x && i < count; i++) {
        for (size_t input = 0; input < points->inputs; input++)
            x[i * stride + input] = standardise(mlp->input[input], points->unit[input][rows ? rows[i] : i]);
        x[i * stride + points->inputs] = 1;
    }
    return x;
}

TrainingBatch mlp_batch(const Mlp *mlp, const Samples *samples, const size_t *rows, size_t count,
                        Arena *arena)
{
    float *y = ARENA_UNSET(arena, float, count);
    for (size_t i = 0; y && i < count; i++)
        y[i] = standardise(mlp->target, samples->y[rows ? rows[i] : i]);
    return (TrainingBatch){count, mlp_inputs(mlp, &samples->points, rows, count, arena), y};
}

double mlp_r2(const Network *network, const TrainingBatch *batch)
{
    SCRATCH(scratch);
    NetworkWorkspace space = network_workspace(network, &scratch);
    float *output = ARENA_UNSET(&scratch, float, batch->rows);
    double *truth = ARENA_UNSET(&scratch, double, batch->rows);
    double *predicted = ARENA_UNSET(&scratch, double, batch->rows);
    if (scratch.failed)
        return NAN;
    network_predict(network, batch->x, batch->rows, output, &space);
    for (size_t row = 0; row < batch->rows; row++) {
        truth[row] = batch->y[row];
        predicted[row] = output[row];
    }
    return metrics_compare(truth, predicted, batch->rows).r2;
}

static Cost mlp_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)groups;
    Network shape = mlp_shape(inputs, params);
    Cost cost = network_train_cost(&shape, rows, params->at[MLP_EPOCHS].number);
    cost.bytes += rows * (sizeof(float) * (network_stride(inputs) + 2.0) + 2 * sizeof(double));
    return cost;
}

static bool mlp_fit(void *state, const Fit *fit, Fault *fault)
{
    Mlp *mlp = state;
    const Points *points = &fit->samples->points;
    for (size_t input = 0; input < points->inputs; input++)
        mlp->input[input] = standardiser_of(points->unit[input], points->rows);
    mlp->target = standardiser_of(fit->samples->y, points->rows);

    SCRATCH(scratch);
    TrainingBatch batch = mlp_batch(mlp, fit->samples, NULL, points->rows, &scratch);
    mlp->network = mlp_shape(points->inputs, fit->params);
    mlp->network.weights = ARENA_NEW(fit->arena, float, network_size(&mlp->network));
    if (!batch.x || !batch.y || !mlp->network.weights)
        return fault_no_memory(fault);

    Random random = random_stream(fit->context->seed, 0);
    network_randomise(&mlp->network, 1, &random);
    TrainingSchedule schedule = {.epochs = fit->params->at[MLP_EPOCHS].number,
                                 .rate = fit->params->at[MLP_LEARNING_RATE].number,
                                 .first_layer_share = 1,
                                 .rate_name = mlp_params[MLP_LEARNING_RATE].name};
    if (!network_train(&mlp->network, &batch, &schedule, fit->context, fault))
        return false;
    if (fit->notes)
        notes_number(fit->notes, "training_r2", mlp_r2(&mlp->network, &batch));
    return true;
}

static bool mlp_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin;
    const Mlp *mlp = state;
    NetworkWorkspace space = network_workspace(&mlp->network, scratch);
    const float *x = mlp_inputs(mlp, at, NULL, at->rows, scratch);
    if (scratch->failed)
        return false;
    float output[PREDICT_BLOCK];
    network_predict(&mlp->network, x, at->rows, output, &space);
    for (size_t row = 0; row < at->rows; row++)
        mean[row] = mlp->target.mean + mlp->target.deviation * output[row];
    return true;
}

static double mlp_predict_seconds(const void *state, bool margin)
{
    (void)margin;
    return SECONDS_PER_WEIGHT * network_size(&((const Mlp *)state)->network);
}

static void standardiser_archive(Standardiser *scaling, Archive *archive)
{
    ARCHIVE_VALUE(archive, scaling->mean);
    ARCHIVE_VALUE(archive, scaling->deviation);
}

static void mlp_archive(void *state, size_t inputs, Archive *archive)
{
    Mlp *mlp = state;
    for (size_t input = 0; input < inputs; input++)
        standardiser_archive(&mlp->input[input], archive);
    standardiser_archive(&mlp->target, archive);
    network_archive(&mlp->network, inputs, archive);
}

const Method mlp_method = {
    .name = "mlp",
    .help = "A plain neural network, trained on all samples at once by Adam.",
    .version = 1,
    .params = mlp_params,
    .param_count = COUNT_OF(mlp_params),
    .state_size = sizeof(Mlp),
    .cost = mlp_cost,
    .fit = mlp_fit,
    .predict = mlp_predict,
    .predict_seconds = mlp_predict_seconds,
    .archive = mlp_archive,
};
