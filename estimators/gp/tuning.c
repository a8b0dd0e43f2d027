#include "estimators/gp/tuning.h"

#include <cblas.h>
#include <math.h>
#include <nlopt.h>
#include <string.h>

/* L-BFGS usually ends within 40 evaluations, so it hardly forgets a step and is seldom cut short. */
enum { MAX_EVALUATIONS = 120, REMEMBERED_STEPS = 30 };

/* Real errors are neither normal nor independent, so the data count for less than the likelihood says. */
static const double DATA_WEIGHT = 0.6;
/* Tuning ends when a step gains less log probability than this, for each patch. */
static const double MIN_GAIN = 0.05;
/* What the optimiser is told of scores that cannot be solved for. */
static const double UNSOLVABLE_LOSS = 1e12;
/* No prior is so wrong, and beyond it the exponentials make the covariance ill-conditioned. */
static const double MAX_SCORE = 6;

void hyperparameters_init(Hyperparameters *all, const KernelPrior *prior, const Basis *basis)
{
    memset(all, 0, sizeof *all);
    all->kernel.count = prior->components;
    for (size_t c = 0; c <= prior->components; c++) {
        KernelComponent *component = &all->kernel.component[c];
        component->correlation = c < prior->components ? prior->correlation[c] : WHITE_NOISE;
        for (size_t feature = FEATURE_ONE; feature < basis->features; feature++) {
            Normal normal = prior->coefficient[c][feature];
            component->coefficient[feature] = basis->axis[feature] == NO_INPUT ? normal.mean : 0;
            if (normal.deviation == 0)
                continue;
            all->min[all->count] = -MAX_SCORE;
            all->max[all->count] = MAX_SCORE;
            all->at[all->count++] = (Hyperparameter){c, feature, basis->axis[feature], normal};
        }
    }
    hyperparameters_set(all, all->score);
}

void hyperparameters_set(Hyperparameters *all, const double *score)
{
    for (size_t i = 0; i < all->count; i++) {
        const Hyperparameter *one = &all->at[i];
        double value = one->prior.mean + one->prior.deviation * score[i];
        all->score[i] = score[i];
        all->kernel.component[one->component].coefficient[one->feature] =
            one->axis == NO_INPUT ? value : exp(value);
    }
}

/* The chain rule, from derivatives by the patch's embedding to derivatives by the scores. */
static void chain(const Hyperparameters *all, Patch *patch)
{
    const FeatureMatrix *features = &patch->sites.features;
    for (size_t i = 0; i < all->count; i++) {
        const Hyperparameter *one = &all->at[i];
        const double *by_site = one->axis == NO_INPUT
                                    ? embedded_amplitude(&patch->by_embedding, one->component)
                                    : embedded_axis(&patch->by_embedding, one->component, one->axis);
        patch->by_score[i] = one->prior.deviation * cblas_ddot(features->rows, by_site, 1,
                                                               feature_column(features, one->feature), 1);
        if (one->axis != NO_INPUT)
            patch->by_score[i] *= all->kernel.component[one->component].coefficient[one->feature];
    }
}

static size_t noise_index(const Hyperparameters *all)
{
    size_t index = 0;
    while (all->at[index].component != all->kernel.count)
        index++;
    return index;
}

void tuner_limit_noise(Tuner *tuner, const Kernel *other)
{
    const double leeway = 1.25, found = other->component[other->count].coefficient[FEATURE_ONE];
    Hyperparameters *all = &tuner->hyperparameters;
    double max = fmax(log(tuner->prior->plausible_noise), found + log(leeway));
    size_t index = noise_index(all);
    all->max[index] = (max - all->at[index].prior.mean) / all->at[index].prior.deviation;
}

bool tuner_free_noise(Tuner *tuner)
{
    const double nearly = 0.1;
    Hyperparameters *all = &tuner->hyperparameters;
    size_t index = noise_index(all);
    bool was_held = all->score[index] > all->max[index] - nearly;
    all->max[index] = MAX_SCORE;
    return was_held;
}

Tuner *tuner_new(const Prior *prior, size_t kernel, const Observations *sites, const Partition *patches,
                 Arena *arena)
{
    Tuner *tuner = ARENA_UNSET(arena, Tuner, 1);
    Patch *all = ARENA_UNSET(arena, Patch, patches->count);
    if (arena->failed)
        return NULL;
    tuner->prior = prior;
    hyperparameters_init(&tuner->hyperparameters, &prior->kernel[kernel], &prior->basis);
    tuner->patches = patches->count;
    tuner->patch = all;
    for (size_t i = 0; i < patches->count; i++) {
        Patch *patch = &all[i];
        patch->members = patches->cell[i].members;
        if (!observations_subset(&patch->sites, sites, patch->members, patches->cell[i].count, arena))
            return NULL;
        patch->by_embedding = embedding_new(&tuner->hyperparameters.kernel, &patch->sites.features, arena);
        if (!process_init(&patch->process, &tuner->hyperparameters.kernel, &patch->sites, arena, arena))
            return NULL;
    }
    return tuner;
}

static bool assess_patch(void *argument, size_t index, Fault *fault)
{
    (void)fault;
    Tuner *tuner = argument;
    Patch *patch = &tuner->patch[index];
    const Kernel *kernel = &tuner->hyperparameters.kernel;
    embedding_clear(kernel, &patch->by_embedding);
    patch->loss = process_solve(&patch->process, kernel);
    if (isfinite(patch->loss))
        process_gradient(&patch->process, kernel, &patch->by_embedding);
    chain(&tuner->hyperparameters, patch);
    return true;
}

bool tuner_loss(Tuner *tuner, const Context *context, double *loss, double *gradient, Fault *fault)
{
    if (!parallel_for(context, tuner->patches, assess_patch, tuner, fault))
        return false;
    const Hyperparameters *hyperparameters = &tuner->hyperparameters;
    *loss = 0;
    for (size_t k = 0; k < hyperparameters->count; k++) {
        *loss += hyperparameters->score[k] * hyperparameters->score[k] / 2;
        gradient[k] = hyperparameters->score[k];
    }
    for (size_t i = 0; i < tuner->patches; i++) {
        *loss += DATA_WEIGHT * tuner->patch[i].loss;
        for (size_t k = 0; k < hyperparameters->count; k++)
            gradient[k] += DATA_WEIGHT * tuner->patch[i].by_score[k];
    }
    return true;
}

typedef struct {
    Tuner *tuner;
    const Context *context;
    Fault *fault;
    nlopt_opt optimizer;
    double unit; /* of the loss, such that the optimiser's first step has a fitting length */
    double best_loss, best[MAX_HYPERPARAMETERS];
} TuningRun;

static double objective(unsigned count, const double *score, double *gradient, void *argument)
{
    TuningRun *run = argument;
    double loss = INFINITY, slope[MAX_HYPERPARAMETERS] = {0};
    hyperparameters_set(&run->tuner->hyperparameters, score);
    if (!tuner_loss(run->tuner, run->context, &loss, slope, run->fault))
        nlopt_force_stop(run->optimizer);
    if (loss < run->best_loss) {
        run->best_loss = loss;
        memcpy(run->best, score, count * sizeof *score);
    }
    for (size_t k = 0; gradient && k < count; k++)
        gradient[k] = slope[k] / run->unit;
    return fmin(loss, UNSOLVABLE_LOSS) / run->unit;
}

bool tuner_run(Tuner *tuner, const Context *context, Fault *fault)
{
    Hyperparameters *hyperparameters = &tuner->hyperparameters;
    TuningRun run = {tuner, context, fault, nlopt_create(NLOPT_LD_LBFGS, hyperparameters->count),
                     .best_loss = INFINITY};
    if (!run.optimizer)
        return fault_no_memory(fault);
    for (size_t i = 0; i < tuner->patches; i++)
        run.unit += tuner->patch[i].sites.features.rows;
    double score[MAX_HYPERPARAMETERS], loss;
    memcpy(score, hyperparameters->score, sizeof score);
    memcpy(run.best, score, sizeof score);
    nlopt_set_min_objective(run.optimizer, objective, &run);
    nlopt_set_lower_bounds(run.optimizer, hyperparameters->min);
    nlopt_set_upper_bounds(run.optimizer, hyperparameters->max);
    nlopt_set_vector_storage(run.optimizer, REMEMBERED_STEPS);
    nlopt_set_ftol_abs(run.optimizer, MIN_GAIN * tuner->patches / run.unit);
    nlopt_set_maxeval(run.optimizer, MAX_EVALUATIONS);
    /* However the search ends, the best that it saw will do. */
    nlopt_optimize(run.optimizer, score, &loss);
    nlopt_destroy(run.optimizer);
    hyperparameters_set(hyperparameters, run.best);
    tuner->loss = run.best_loss;
    return context_proceed(context, fault);
}
