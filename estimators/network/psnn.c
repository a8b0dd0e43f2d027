#include "estimators/network/psnn.h"

#include <math.h>
#include <string.h>

enum { CONDITION = MLP_PARAM_COUNT, SAMPLING, SHARED, HEAD_LEARNING_RATE, HEAD_EPOCHS, SIGMA, BLEND };
enum { SHARED_FROZEN, SHARED_FINE_TUNE };

static const Param psnn_params[] = {
    MLP_PARAMS,
    [CONDITION] = {.name = "condition",
                   .help =
                       "The input that was measured at few levels. Each interval between two gets a head.",
                   .type = PARAM_INPUT,
                   .default_value = {.number = NO_INPUT}},
    [SAMPLING] = {.name = "sampling",
                  .help = "A head learns from all levels, the nearer the more, or from its interval's two.",
                  .type = PARAM_CHOICE,
                  .choices = (const char *const[]){"gaussian", "bounds", NULL}},
    [SHARED] = {.name = "shared",
                .help = "The first layer stays as it is under the heads, or trains on at 0.01 × their rate.",
                .type = PARAM_CHOICE,
                .choices = (const char *const[]){"frozen", "fine_tune", NULL}},
    [HEAD_LEARNING_RATE] = {.name = "head_learning_rate",
                            .help = "Adam's step size for the heads.",
                            .type = PARAM_REAL,
                            .default_value = {.number = 0.001},
                            .min = MIN_LEARNING_RATE,
                            .max = MAX_LEARNING_RATE},
    [HEAD_EPOCHS] = {.name = "head_epochs",
                     .help = "Training steps for each head.",
                     .type = PARAM_INTEGER,
                     .default_value = {.number = 8000},
                     .min = 1,
                     .max = MAX_EPOCHS},
    [SIGMA] = {.name = "sigma",
               .help = "The deviation of Gaussian sampling, in steps between levels.",
               .type = PARAM_REAL,
               .default_value = {.number = 1.5},
               .min = 0.2,
               .max = 50},
    [BLEND] = {.name = "blend",
               .help = "Cross-fades neighbouring heads near their boundary, so that a map has no steps.",
               .type = PARAM_FLAG,
               .default_value = {.number = true}},
};

static const double FINE_TUNE_SHARE = 0.01; /* of the heads' rate */
static const double BLEND_REACH = 0.25;     /* of an interval, on each side of a boundary */

/* Training */

/* The paper draws A · N(L; centre, σ) from load L, with A = 1000 bar and loads 2 bar apart. Measured in
 * steps, that is 500 · N(level; centre, σ). */
static double gaussian_count(double steps_from_centre, double sigma)
{
    double score = steps_from_centre / sigma;
    return HEAD_SAMPLES * exp(-score * score / 2) / (sigma * sqrt(2 * M_PI));
}

void sampling_counts(const Levels *levels, size_t head, Sampling sampling, double sigma,
                     size_t counts[MAX_LEVELS])
{
    for (size_t level = 0; level < levels->count; level++) {
        double steps = level - (head + 0.5);
        double wanted = sampling == SAMPLING_GAUSSIAN ? round(gaussian_count(steps, sigma))
                        : fabs(steps) < 1             ? HEAD_SAMPLES / 2.0
                                                      : 0;
        counts[level] = fmin(wanted, levels->rows[level]);
    }
}

typedef struct {
    Psnn *psnn;
    const Fit *fit;
    Context context;
    Levels levels;
    size_t *rows_at[MAX_LEVELS];
    double samples[MAX_LEVELS - 1], r2[MAX_LEVELS - 1]; /* of each head */
} HeadStage;

static bool find_levels(const Samples *samples, const Params *params, Levels *levels, Fault *fault)
{
    const double *condition = samples->points.x[(size_t)params->at[CONDITION].number];
    if (!levels_find(condition, samples->points.rows, levels, fault))
        return false;
    return levels->count > 1 ||
           fault_set(fault, FAULT_UNUSABLE,
                     "psnn needs its condition input measured at two levels or more, with several points at "
                     "each. Name another input as condition, or use mlp.");
}

static bool sort_rows_by_level(HeadStage *stage, Arena *arena)
{
    const Points *points = &stage->fit->samples->points;
    for (size_t level = 0; level < stage->levels.count; level++)
        stage->rows_at[level] = ARENA_UNSET(arena, size_t, stage->levels.rows[level]);
    size_t filled[MAX_LEVELS] = {0};
    for (size_t row = 0; row < points->rows && !arena->failed; row++) {
        size_t level = levels_index(&stage->levels, points->x[stage->psnn->condition][row]);
        stage->rows_at[level][filled[level]++] = row;
    }
    return !arena->failed;
}

/* Draws without replacement, taking each row with the chance that is needed to fill the count. */
static TrainingBatch draw_samples(const HeadStage *stage, size_t head, Random *random, Arena *arena)
{
    const ParamValue *params = stage->fit->params->at;
    size_t counts[MAX_LEVELS], total = 0, drawn = 0;
    sampling_counts(&stage->levels, head, (Sampling)params[SAMPLING].number, params[SIGMA].number, counts);
    for (size_t level = 0; level < stage->levels.count; level++)
        total += counts[level];
    size_t *rows = ARENA_UNSET(arena, size_t, total);
    for (size_t level = 0; rows && level < stage->levels.count; level++)
        for (size_t left = stage->levels.rows[level]; counts[level] > 0; left--)
            if (random_below(random, left) < counts[level]) {
                rows[drawn++] = stage->rows_at[level][left - 1];
                counts[level]--;
            }
    return mlp_batch(&stage->psnn->plain, stage->fit->samples, rows, drawn, arena);
}

/* At its low rate a head cannot grow its weights far, so they start at the size that keeps a signal's
 * variance: √3, times what the activation takes from it. */
static double head_spread(Activation activation)
{
    static const double gains[] = {
        [ACTIVATION_SIGMOID] = 4, [ACTIVATION_TANH] = 1, [ACTIVATION_RELU] = M_SQRT2};
    return sqrt(3) * gains[activation];
}

static bool train_head(void *argument, size_t index, Fault *fault)
{
    HeadStage *stage = argument;
    const ParamValue *params = stage->fit->params->at;
    Context context = context_part(&stage->context, index, 1.0 / stage->psnn->heads);
    Random random = random_stream(context.seed, 0);
    SCRATCH(scratch);
    TrainingBatch batch = draw_samples(stage, index, &random, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);

    const Network *head = &stage->psnn->head[index];
    memcpy(head->weights, stage->psnn->plain.network.weights, network_offset(head, 1) * sizeof(float));
    Network tail = network_tail(head);
    network_randomise(&tail, head_spread(tail.activation), &random);
    TrainingSchedule schedule = {.epochs = params[HEAD_EPOCHS].number,
                                 .rate = params[HEAD_LEARNING_RATE].number,
                                 .first_layer_share =
                                     params[SHARED].number == SHARED_FROZEN ? 0 : FINE_TUNE_SHARE,
                                 .rate_name = psnn_params[HEAD_LEARNING_RATE].name};
    if (!network_train(head, &batch, &schedule, &context, fault))
        return false;
    stage->samples[index] = batch.rows;
    stage->r2[index] = mlp_r2(head, &batch);
    return true;
}

static bool psnn_check(const Samples *samples, const Params *params, Fault *fault)
{
    Levels levels;
    return find_levels(samples, params, &levels, fault);
}

static Cost heads_cost(size_t heads, size_t rows, size_t inputs, const Params *params)
{
    Network shape = mlp_shape(inputs, params);
    Cost one = network_train_cost(&shape, fmin(rows, HEAD_SAMPLES), params->at[HEAD_EPOCHS].number);
    return (Cost){heads * one.bytes, heads * one.seconds};
}

static Cost psnn_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    enum { USUAL_HEADS = 8 };
    Cost cost = mlp_method.cost(rows, groups, inputs, params);
    cost.bytes += heads_cost(MAX_LEVELS - 1, rows, inputs, params).bytes + rows * sizeof(size_t);
    cost.seconds += heads_cost(USUAL_HEADS, rows, inputs, params).seconds;
    return cost;
}

static bool psnn_fit(void *state, const Fit *fit, Fault *fault)
{
    Psnn *psnn = state;
    const Points *points = &fit->samples->points;
    HeadStage stage = {.psnn = psnn, .fit = fit};
    if (!find_levels(fit->samples, fit->params, &stage.levels, fault))
        return false;
    psnn->condition = fit->params->at[CONDITION].number;
    psnn->blend = fit->params->at[BLEND].number;
    psnn->heads = stage.levels.count - 1;
    memcpy(psnn->level, stage.levels.centre, sizeof psnn->level);
    for (Network *head = psnn->head; head < psnn->head + psnn->heads; head++) {
        *head = mlp_shape(points->inputs, fit->params);
        head->weights = ARENA_NEW(fit->arena, float, network_size(head));
    }
    SCRATCH(scratch);
    if (fit->arena->failed || !sort_rows_by_level(&stage, &scratch))
        return fault_no_memory(fault);

    double plain_seconds = mlp_method.cost(points->rows, 0, points->inputs, fit->params).seconds;
    double head_seconds = heads_cost(psnn->heads, points->rows, points->inputs, fit->params).seconds;
    stage.context = context_part(fit->context, 1, head_seconds / (plain_seconds + head_seconds));
    /* It keeps the seed, so the first stage is exactly the network that `mlp` gives. */
    Context plain_context = *fit->context;
    plain_context.share -= stage.context.share;
    Fit plain = {
        .samples = fit->samples, .params = fit->params, .context = &plain_context, .arena = fit->arena};
    if (!mlp_method.fit(&psnn->plain, &plain, fault) ||
        !parallel_for(&stage.context, psnn->heads, train_head, &stage, fault))
        return false;

    notes_text(fit->notes, "levels_from", "%s", stage.levels.continuous ? "quantiles" : "set_points");
    notes_numbers(fit->notes, "levels", psnn->level, psnn->heads + 1);
    notes_numbers(fit->notes, "head_samples", stage.samples, psnn->heads);
    notes_numbers(fit->notes, "head_r2", stage.r2, psnn->heads);
    return true;
}

/* Predicting */

/* How far the heads from `head` on have taken over from those before them, from 0 to 1. */
static double blend_weight(const Psnn *psnn, size_t head, double condition)
{
    if (head == 0 || head == psnn->heads)
        return head == 0;
    const double *boundary = &psnn->level[head];
    if (!psnn->blend)
        return condition >= *boundary;
    double reach = BLEND_REACH * fmin(boundary[0] - boundary[-1], boundary[1] - boundary[0]);
    double way = (condition - *boundary + reach) / (2 * reach);
    return way <= 0 ? 0 : way >= 1 ? 1 : way * way * (3 - 2 * way);
}

static bool psnn_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin;
    const Psnn *psnn = state;
    const double *condition = at->x[psnn->condition];
    NetworkWorkspace space = network_workspace(&psnn->plain.network, scratch);
    for (size_t row = 0; row < at->rows; row++)
        mean[row] = psnn->plain.target.mean;
    for (size_t head = 0; head < psnn->heads; head++) {
        size_t rows[PREDICT_BLOCK], count = 0;
        double weight[PREDICT_BLOCK];
        for (size_t row = 0; row < at->rows; row++) {
            weight[row] =
                blend_weight(psnn, head, condition[row]) - blend_weight(psnn, head + 1, condition[row]);
            if (weight[row] > 0)
                rows[count++] = row;
        }
        if (count == 0)
            continue;
        const float *x = mlp_inputs(&psnn->plain, at, rows, count, scratch);
        if (scratch->failed)
            return false;
        float output[PREDICT_BLOCK];
        network_predict(&psnn->head[head], x, count, output, &space);
        for (size_t i = 0; i < count; i++)
            mean[rows[i]] += weight[rows[i]] * psnn->plain.target.deviation * output[i];
    }
    return true;
}

/* Near a boundary, two heads answer. */
static double psnn_predict_seconds(const void *state, bool margin)
{
    const Psnn *psnn = state;
    return (psnn->blend ? 2 : 1) * mlp_method.predict_seconds(&psnn->plain, margin);
}

static void psnn_archive(void *state, size_t inputs, Archive *archive)
{
    Psnn *psnn = state;
    mlp_method.archive(&psnn->plain, inputs, archive);
    archive_count(archive, &psnn->condition, 0, inputs - 1);
    archive_flag(archive, &psnn->blend);
    archive_count(archive, &psnn->heads, 1, MAX_LEVELS - 1);
    archive_bytes(archive, psnn->level, (psnn->heads + 1) * sizeof *psnn->level);
    for (Network *head = psnn->head; head < psnn->head + psnn->heads; head++) {
        if (archive->loading)
            *head = psnn->plain.network;
        ARCHIVE_ARRAY(archive, head->weights, network_size(head));
    }
}

const Method psnn_method = {
    .name = "psnn",
    .help = "The partially shared network: a shared first layer, and a head for each interval of the load.",
    .version = 1,
    .params = psnn_params,
    .param_count = COUNT_OF(psnn_params),
    .state_size = sizeof(Psnn),
    .check = psnn_check,
    .cost = psnn_cost,
    .fit = psnn_fit,
    .predict = psnn_predict,
    .predict_seconds = psnn_predict_seconds,
    .archive = psnn_archive,
};
