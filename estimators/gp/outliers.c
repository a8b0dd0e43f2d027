#include "estimators/gp/outliers.h"

#include "base/numeric.h"

#include <math.h>

enum {
    MIN_WITNESSES = 7, /* fewer sites cannot outvote one */
    NEIGHBOURS = 6,
    MAX_HEARINGS = 4,
    MAX_TUNINGS = 3,
};

/* An error is gross if it is large and unlikely, or else noticeable and all but impossible. */
static const struct {
    double share, deviations;
} LARGE = {0.1, 3.2}, IMPOSSIBLE = {0.04, 10};

static const double SUSPICIOUS = 0.7;   /* the grossness, before tuning, that sets a site aside */
static const double MAX_SUSPECTS = 0.2; /* of the sites */
static const double DOUBT_OF_FEW = 15;  /* over the sites: how much grosser an error must be among few */
static const double MAX_DOUBT = 0.75;   /* and the limit of that */
static const double LIKENESS = 0.4;     /* of an error: what a neighbour must share of it, or may lack */
static const double HIGH_LOAD = 0.6;    /* the magnitude from which efficiency hardly changes with load */
static const double MEDIAN_DEVIATE = 0.6745; /* of the normal distribution */

double grossness(Verdict verdict, double magnitude)
{
    double deviation = sqrt(verdict.variance);
    return fabs(verdict.error) / fmin(hypot(LARGE.deviations * deviation, LARGE.share * magnitude),
                                      hypot(IMPOSSIBLE.deviations * deviation, IMPOSSIBLE.share * magnitude));
}

static double magnitude_of(const Process *process, size_t site)
{
    return feature_column(&process->sites->features, FEATURE_MAGNITUDE)[site];
}

static double deviations_of(const Process *process, size_t site)
{
    Verdict verdict = process_verdict(process, site);
    return fabs(verdict.error) / sqrt(verdict.variance);
}

/* The suspicious site whose error is the most deviations, or SIZE_MAX. */
static size_t prime_suspect(Process *process)
{
    size_t count = process->embedding.places, heard = 0, worst = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (!process->sites->aside[i])
            process->work[heard++] = deviations_of(process, i);
    if (heard <= MIN_WITNESSES)
        return SIZE_MAX;
    /* The kernel is not tuned yet, so its variances are right only in proportion. */
    double roughness = pow(quantile(process->work, heard, 0.5) / MEDIAN_DEVIATE, 2);
    for (size_t i = 0; i < count; i++) {
        if (process->sites->aside[i])
            continue;
        Verdict verdict = process_verdict(process, i);
        verdict.variance *= roughness;
        if (grossness(verdict, magnitude_of(process, i)) > SUSPICIOUS &&
            (worst == SIZE_MAX || deviations_of(process, i) > deviations_of(process, worst)))
            worst = i;
    }
    return worst;
}

/* One at a time, since an outlier makes its neighbours look odd too. */
static void set_suspects_aside(Patch *patch, const Kernel *kernel)
{
    Process *process = &patch->process;
    if (!isfinite(process_solve(process, kernel)))
        return;
    for (size_t suspects = 0; suspects < MAX_SUSPECTS * process->embedding.places; suspects++) {
        size_t site = prime_suspect(process);
        if (site == SIZE_MAX)
            return;
        if (suspects == 0)
            process_invert(process);
        process_forget(process, site);
        patch->sites.aside[site] = true;
    }
}

/* The nearest other sites, as the kernel sees distance. */
static void find_neighbours(Process *process, size_t site, size_t neighbour[NEIGHBOURS])
{
    size_t count = process->embedding.places;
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

/* A map can have a step, as where enrichment sets in, and the sites at its edge are hard to predict. Unlike a
 * mistake they are not alone: a trusted neighbour reads much the same, or two suspects err alike. */
static bool is_corroborated(Process *process, size_t site)
{
    const Sites *sites = process->sites;
    size_t neighbour[NEIGHBOURS], alike = 0;
    find_neighbours(process, site, neighbour);
    double magnitude = magnitude_of(process, site), error = process_verdict(process, site).error;
    bool comparable = feature_column(&sites->features, FEATURE_LOG_MAGNITUDE)[site] > log(HIGH_LOAD);
    for (const size_t *other = neighbour; other < neighbour + NEIGHBOURS; other++) {
        double scale = magnitude / magnitude_of(process, *other);
        if (sites->aside[*other])
            alike += scale * process_verdict(process, *other).error / error > LIKENESS;
        else if (comparable && (sites->value[site] - scale * sites->value[*other]) / error < LIKENESS)
            return true;
    }
    return alike >= 2;
}

/* Returns whether any suspect came back. */
static bool hear_suspects(Patch *patch, const Kernel *kernel)
{
    Process *process = &patch->process;
    bool *aside = patch->sites.aside, any = false;
    size_t count = process->embedding.places;
    for (size_t i = 0; i < count; i++)
        any |= aside[i];
    if (!any || !isfinite(process_solve(process, kernel)))
        return false;
    double *guilt = process->work;
    for (size_t i = 0; i < count; i++)
        guilt[i] = aside[i] && !is_corroborated(process, i)
                       ? grossness(process_verdict(process, i), magnitude_of(process, i))
                       : 0;
    bool cleared = false;
    for (size_t i = 0; i < count; i++) {
        if (aside[i] && guilt[i] < 1 + fmin(DOUBT_OF_FEW / count, MAX_DOUBT)) {
            aside[i] = false;
            cleared = true;
        }
    }
    return cleared;
}

bool outliers_tune(Tuner *tuner, const Context *context, Fault *fault)
{
    const Kernel *kernel = &tuner->knobs.kernel;
    Patch *end = tuner->patch + tuner->patches;
    for (Patch *patch = tuner->patch; patch < end; patch++)
        set_suspects_aside(patch, kernel);
    bool changed = true;
    for (size_t tunings = 0; changed && tunings < MAX_TUNINGS; tunings++) {
        if (!tuner_run(tuner, context, fault))
            return false;
        changed = false;
        for (Patch *patch = tuner->patch; patch < end; patch++)
            for (size_t hearings = 0; hearings < MAX_HEARINGS && hear_suspects(patch, kernel); hearings++)
                changed = true;
    }
    return true;
}
