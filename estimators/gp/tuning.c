#include "estimators/gp/tuning.h"

#include "base/numeric.h"
#include "estimators/newton.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Real errors are neither normal nor independent, so the data count for less than the likelihood says. */
static const double DATA_WEIGHT = 0.6;
/* Tuning ends when the next step promises less log probability than this, for each patch. */
static const double MIN_GAIN = 0.05;
/* No prior is so wrong, and beyond it the exponentials make the covariance ill-conditioned. */
static const double MAX_SCORE = 6;
static const double MAX_STEP = 2; /* of a score: no parabola describes the loss further out */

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
static void chain(const Hyperparameters *all, const Patch *patch, double *by_score)
{
    const FeatureMatrix *features = &patch->sites.features;
    for (size_t i = 0; i < all->count; i++) {
        const Hyperparameter *one = &all->at[i];
        const double *by_site = one->axis == NO_INPUT
                                    ? embedded_amplitude(&patch->by_embedding, one->component)
                                    : embedded_axis(&patch->by_embedding, one->component, one->axis);
        by_score[i] = one->prior.deviation *
                      cblas_ddot(features->rows, by_site, 1, feature_column(features, one->feature), 1);
        if (one->axis != NO_INPUT)
            by_score[i] *= all->kernel.component[one->component].coefficient[one->feature];
    }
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
    chain(&tuner->hyperparameters, patch, patch->by_score);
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
    double *information; /* [patch][hyperparameter][hyperparameter] */
} TuningRun;

static bool evaluate(void *argument, const double *score, double *loss, double *gradient, Fault *fault)
{
    TuningRun *run = argument;
    hyperparameters_set(&run->tuner->hyperparameters, score);
    return tuner_loss(run->tuner, run->context, loss, gradient, fault);
}

/* The average information (Gilmour, Thompson and Cullis, 1995) is the mean of the observed and the expected
 * Hessian, but for a term that averages 0. With u = dK weight for each score, it is ½ uᵀ K⁻¹ u. */
static bool find_information(void *argument, size_t index, Fault *fault)
{
    SCRATCH(scratch);
    const TuningRun *run = argument;
    const Hyperparameters *all = &run->tuner->hyperparameters;
    Patch *patch = &run->tuner->patch[index];
    size_t sites = patch->sites.features.rows, count = all->count;
    double *u = ARENA_UNSET(&scratch, double, sites *count),
           *solved = ARENA_UNSET(&scratch, double, sites *count);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t site = 0; site < sites; site++) {
        embedding_clear(&all->kernel, &patch->by_embedding);
        process_site_gradient(&patch->process, &all->kernel, site, &patch->by_embedding);
        chain(all, patch, u + site * count);
    }
    cblas_dsymm(CblasRowMajor, CblasLeft, CblasLower, sites, count, 1, patch->process.matrix,
                patch->sites.features.stride, u, count, 0, solved, count);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, count, count, sites, 0.5, u, count, solved, count, 0,
                run->information + index * count * count, count);
    return true;
}

static bool estimate_curvature(void *argument, double *hessian, Fault *fault)
{
    TuningRun *run = argument;
    size_t count = run->tuner->hyperparameters.count;
    if (!parallel_for(run->context, run->tuner->patches, find_information, run, fault))
        return false;
    for (size_t cell = 0; cell < count * count; cell++)
        hessian[cell] = cell % (count + 1) == 0; /* the prior's */
    for (size_t i = 0; i < run->tuner->patches; i++)
        cblas_daxpy(count * count, DATA_WEIGHT, run->information + i * count * count, 1, hessian, 1);
    return true;
}

static bool tuner_run(Tuner *tuner, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    Hyperparameters *all = &tuner->hyperparameters;
    TuningRun run = {tuner, context, ARENA_UNSET(&scratch, double, tuner->patches * all->count * all->count)};
    if (scratch.failed)
        return fault_no_memory(fault);
    const NewtonProblem problem = {.count = all->count,
                                   .min = -MAX_SCORE,
                                   .max = all->max,
                                   .max_step = MAX_STEP,
                                   .min_gain = MIN_GAIN * tuner->patches,
                                   .evaluate = evaluate,
                                   .curvature = estimate_curvature,
                                   .argument = &run};
    double score[MAX_HYPERPARAMETERS];
    memcpy(score, all->score, sizeof score);
    if (!newton_minimize(&problem, score, &tuner->loss, fault))
        return false;
    hyperparameters_set(all, score);
    for (size_t i = 0; i < tuner->patches; i++)
        tuner->loss += DATA_WEIGHT * tuner->patch[i].sites.features.rows * log(tuner->prior->basis.scale);
    return context_proceed(context, fault);
}

/* Finds bad measurements. A kernel tuned on one would bend to explain it, so sites that look odd under the
 * prior are excluded first, as candidates, and each comes back unless the tuned process finds its error
 * gross. */
enum {
    MIN_NEIGHBOURS = 7, /* fewer sites cannot outvote one */
    NEIGHBOURS = 6,     /* as many as surround a point of a plane */
    /* Both loops nearly always settle sooner; these bound the time where they do not. */
    MAX_READMISSIONS = 4,
    MAX_TUNINGS = 3,
};

static const double CANDIDATE_SCORE = 0.7;   /* under 1, since the untuned kernel can miss a mistake */
static const double MAX_CANDIDATES = 0.2;    /* of the sites: more are the surface's own roughness */
static const double ALLOWANCE_FOR_FEW = 15;  /* over the sites: how much higher a score must be among few */
static const double MAX_ALLOWANCE = 0.75;    /* and the limit of that, so that a wrong digit still shows */
static const double LIKENESS = 0.4;          /* of an error: what a neighbour must share of it, or may lack */
static const double MEDIAN_DEVIATE = 0.6745; /* of the normal distribution */

static double magnitude_of(const Process *process, size_t site)
{
    return feature_column(&process->sites->features, FEATURE_MAGNITUDE)[site];
}

static double score_of(const Process *process, size_t site, double roughness)
{
    LooResidual residual = process_residual(process, site);
    return outlier_score(residual.error, roughness * sqrt(residual.variance), magnitude_of(process, site));
}

static double deviations_of(const Process *process, size_t site)
{
    LooResidual residual = process_residual(process, site);
    return fabs(residual.error) / sqrt(residual.variance);
}

/* The candidate whose error is the most deviations, or SIZE_MAX. */
static size_t worst_candidate(Process *process)
{
    size_t count = process->embedding.rows, used = 0, worst = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (!process->sites->excluded[i])
            process->work[used++] = deviations_of(process, i);
    if (used <= MIN_NEIGHBOURS)
        return SIZE_MAX;
    /* The kernel is not tuned yet, so its variances are right only in proportion. */
    double roughness = quantile(process->work, used, 0.5) / MEDIAN_DEVIATE;
    for (size_t i = 0; i < count; i++) {
        if (process->sites->excluded[i])
            continue;
        if (score_of(process, i, roughness) > CANDIDATE_SCORE &&
            (worst == SIZE_MAX || deviations_of(process, i) > deviations_of(process, worst)))
            worst = i;
    }
    return worst;
}

/* One at a time, since an outlier makes its neighbours look odd too. */
static void exclude_candidates(Patch *patch, const Kernel *kernel)
{
    Process *process = &patch->process;
    if (!isfinite(process_solve(process, kernel)))
        return;
    for (size_t candidates = 0; candidates < MAX_CANDIDATES * process->embedding.rows; candidates++) {
        size_t site = worst_candidate(process);
        if (site == SIZE_MAX)
            return;
        if (candidates == 0)
            process_invert(process);
        process_remove(process, site);
        patch->sites.excluded[site] = true;
    }
}

/* The nearest other sites, as the kernel sees distance. That changes with each tuning, and few sites are
 * asked about, so a k-d tree would not repay its building. */
static void find_neighbours(Process *process, size_t site, size_t neighbour[NEIGHBOURS])
{
    size_t count = process->embedding.rows;
    double *distance = process->row;
    for (size_t i = 0; i < count; i++) {
        distance[i] = i == site ? INFINITY : 0;
        for (size_t input = 0; input < process->embedding.inputs; input++) {
            const double *axis = embedded_axis(&process->embedding, 0, input);
            distance[i] += pow(axis[i] - axis[site], 2);
        }
    }
    for (size_t found = 0; found < NEIGHBOURS; found++) {
        size_t nearest = 0;
        for (size_t i = 1; i < count; i++)
            nearest = distance[i] < distance[nearest] ? i : nearest;
        neighbour[found] = nearest;
        distance[nearest] = INFINITY;
    }
}

/* A surface can have a step, and the sites at its edge are hard to predict. Unlike a
 * mistake they are not alone: a trusted neighbour reads much the same, or two candidates err alike. */
static bool is_corroborated(Process *process, size_t site, const Prior *prior)
{
    const Observations *sites = process->sites;
    size_t neighbour[NEIGHBOURS], alike = 0;
    find_neighbours(process, site, neighbour);
    double magnitude = magnitude_of(process, site), error = process_residual(process, site).error;
    bool comparable = magnitude > prior->comparable_magnitude;
    for (const size_t *other = neighbour; other < neighbour + NEIGHBOURS; other++) {
        double scale = magnitude / magnitude_of(process, *other);
        if (sites->excluded[*other])
            alike += scale * process_residual(process, *other).error / error > LIKENESS;
        else if (comparable && (sites->value[site] - scale * sites->value[*other]) / error < LIKENESS)
            return true;
    }
    return alike >= 2;
}

/* Returns whether any candidate came back. */
static bool readmit_candidates(const Tuner *tuner, Patch *patch)
{
    const Kernel *kernel = &tuner->hyperparameters.kernel;
    Process *process = &patch->process;
    bool *excluded = patch->sites.excluded, any = false;
    size_t count = process->embedding.rows;
    for (size_t i = 0; i < count; i++)
        any |= excluded[i];
    if (!any || !isfinite(process_solve(process, kernel)))
        return false;
    double *score = process->work;
    for (size_t i = 0; i < count; i++)
        score[i] = excluded[i] && !is_corroborated(process, i, tuner->prior) ? score_of(process, i, 1) : 0;
    bool readmitted = false;
    for (size_t i = 0; i < count; i++) {
        if (excluded[i] && score[i] < 1 + fmin(ALLOWANCE_FOR_FEW / count, MAX_ALLOWANCE)) {
            excluded[i] = false;
            readmitted = true;
        }
    }
    return readmitted;
}

static bool tuner_run_robustly(Tuner *tuner, const Context *context, Fault *fault)
{
    const Kernel *kernel = &tuner->hyperparameters.kernel;
    Patch *end = tuner->patch + tuner->patches;
    for (Patch *patch = tuner->patch; patch < end; patch++)
        exclude_candidates(patch, kernel);
    bool changed = true;
    for (size_t tunings = 0; changed && tunings < MAX_TUNINGS; tunings++) {
        if (!tuner_run(tuner, context, fault))
            return false;
        changed = false;
        for (Patch *patch = tuner->patch; patch < end; patch++)
            for (size_t rounds = 0; rounds < MAX_READMISSIONS && readmit_candidates(tuner, patch); rounds++)
                changed = true;
    }
    return true;
}

/* Keeps the noise within what is plausible, or else what another kernel found: a smooth surface would take a
 * real step for noise. Returns the noise's index. */
static size_t limit_noise(Tuner *tuner, const Kernel *other)
{
    const double leeway = 1.25, found = other->component[other->count].coefficient[FEATURE_ONE];
    Hyperparameters *all = &tuner->hyperparameters;
    double max = fmax(log(tuner->prior->plausible_noise), found + log(leeway));
    size_t index = 0;
    while (all->at[index].component != all->kernel.count)
        index++;
    all->max[index] = (max - all->at[index].prior.mean) / all->at[index].prior.deviation;
    return index;
}

/* Noise explains anything, so it is held back until the surface has explained what it can. */
bool tuner_run_first(Tuner *tuner, bool finds_outliers, const Context *context, Fault *fault)
{
    const double nearly = 0.1;
    Hyperparameters *all = &tuner->hyperparameters;
    size_t noise = limit_noise(tuner, &all->kernel);
    if (!(finds_outliers ? tuner_run_robustly : tuner_run)(tuner, context, fault))
        return false;
    bool was_held = all->score[noise] > all->max[noise] - nearly;
    all->max[noise] = MAX_SCORE;
    return !was_held || tuner_run(tuner, context, fault);
}

/* It starts from its own prior. From the first kernel's scores it would come out too like that one. */
bool tuner_run_after(Tuner *tuner, const Tuner *first, const Context *context, Fault *fault)
{
    limit_noise(tuner, &first->hyperparameters.kernel);
    return tuner_run(tuner, context, fault);
}
