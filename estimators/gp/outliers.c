/* Finds bad measurements. A kernel tuned on one would bend to explain it, so sites that look odd under the
 * prior are excluded first, as candidates, and each comes back unless the tuned process finds its error
 * gross. */
#include "base/numeric.h"
#include "estimators/gp/tuning.h"

#include <math.h>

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

bool tuner_run_robustly(Tuner *tuner, const Context *context, Fault *fault)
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
