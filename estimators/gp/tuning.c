#include "estimators/gp/tuning.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

enum { MAX_EVALUATIONS = 120, REMEMBERED_STEPS = 30 };

/* Real errors are neither normal nor independent, so the data count for less than the likelihood says. */
static const double DATA_WEIGHT = 0.6;
/* Tuning ends when a step gains less log probability than this, for each patch. */
static const double MIN_GAIN = 0.05;
/* What the optimiser is told of settings that cannot be solved for. */
static const double HOPELESS = 1e12;

Tuner *tuner_new(size_t kind, const Frame *frame, const Sites *sites, const Partition *patches, Arena *arena)
{
    Tuner *tuner = ARENA_UNSET(arena, Tuner, 1);
    Patch *all = ARENA_UNSET(arena, Patch, patches->count);
    if (arena->failed)
        return NULL;
    knobs_init(&tuner->knobs, kind, frame);
    tuner->patches = patches->count;
    tuner->patch = all;
    for (size_t i = 0; i < patches->count; i++) {
        Patch *patch = &all[i];
        patch->members = patches->cell[i].members;
        if (!sites_subset(&patch->sites, sites, patch->members, patches->cell[i].count, arena))
            return NULL;
        patch->by_embedding = embedding_new(&tuner->knobs.kernel, &patch->sites.features, arena);
        if (!process_init(&patch->process, &tuner->knobs.kernel, &patch->sites, arena, arena))
            return NULL;
    }
    return tuner;
}

static bool assess_patch(void *argument, size_t index, Fault *fault)
{
    (void)fault;
    Tuner *tuner = argument;
    Patch *patch = &tuner->patch[index];
    const Kernel *kernel = &tuner->knobs.kernel;
    embedding_clear(kernel, &patch->by_embedding);
    patch->loss = process_solve(&patch->process, kernel);
    if (isfinite(patch->loss))
        process_gradient(&patch->process, kernel, &patch->by_embedding);
    knobs_chain(&tuner->knobs, &patch->sites.features, &patch->by_embedding, patch->by_setting);
    return true;
}

bool tuner_loss(Tuner *tuner, const Context *context, double *loss, double *gradient, Fault *fault)
{
    if (!parallel_for(context, tuner->patches, assess_patch, tuner, fault))
        return false;
    const Knobs *knobs = &tuner->knobs;
    *loss = 0;
    for (size_t k = 0; k < knobs->count; k++) {
        *loss += knobs->setting[k] * knobs->setting[k] / 2;
        gradient[k] = knobs->setting[k];
    }
    for (size_t i = 0; i < tuner->patches; i++) {
        *loss += DATA_WEIGHT * tuner->patch[i].loss;
        for (size_t k = 0; k < knobs->count; k++)
            gradient[k] += DATA_WEIGHT * tuner->patch[i].by_setting[k];
    }
    return true;
}

typedef struct {
    Tuner *tuner;
    const Context *context;
    Fault *fault;
    nlopt_opt optimizer;
    double unit; /* of the loss, such that the optimiser's first step has a fitting length */
    double best_loss, best[MAX_KNOBS];
} Search;

static double objective(unsigned count, const double *setting, double *gradient, void *argument)
{
    Search *search = argument;
    double loss = INFINITY, slope[MAX_KNOBS] = {0};
    knobs_turn(&search->tuner->knobs, setting);
    if (!tuner_loss(search->tuner, search->context, &loss, slope, search->fault))
        nlopt_force_stop(search->optimizer);
    if (loss < search->best_loss) {
        search->best_loss = loss;
        memcpy(search->best, setting, count * sizeof *setting);
    }
    for (size_t k = 0; gradient && k < count; k++)
        gradient[k] = slope[k] / search->unit;
    return fmin(loss, HOPELESS) / search->unit;
}

bool tuner_run(Tuner *tuner, const Context *context, Fault *fault)
{
    Knobs *knobs = &tuner->knobs;
    Search search = {tuner, context, fault, nlopt_create(NLOPT_LD_LBFGS, knobs->count),
                     .best_loss = INFINITY};
    if (!search.optimizer)
        return fault_no_memory(fault);
    for (size_t i = 0; i < tuner->patches; i++)
        search.unit += tuner->patch[i].sites.features.places;
    double setting[MAX_KNOBS], loss;
    memcpy(setting, knobs->setting, sizeof setting);
    memcpy(search.best, setting, sizeof setting);
    nlopt_set_min_objective(search.optimizer, objective, &search);
    nlopt_set_lower_bounds(search.optimizer, knobs->min);
    nlopt_set_upper_bounds(search.optimizer, knobs->max);
    nlopt_set_vector_storage(search.optimizer, REMEMBERED_STEPS);
    nlopt_set_ftol_abs(search.optimizer, MIN_GAIN * tuner->patches / search.unit);
    nlopt_set_maxeval(search.optimizer, MAX_EVALUATIONS);
    /* However the search ends, the best that it saw will do. */
    nlopt_optimize(search.optimizer, setting, &loss);
    nlopt_destroy(search.optimizer);
    knobs_turn(knobs, search.best);
    tuner->loss = search.best_loss;
    return context_proceed(context, fault);
}
