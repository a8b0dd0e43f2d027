/* From tuned kernels to a mixture, and what its leave-one-out errors say of it. */
#include "base/numeric.h"
#include "estimators/gp/outliers.h"
#include "estimators/gp/study.h"

#include <math.h>

/* An expert's share goes as its mean error to the power of −DECISIVENESS √sites. */
static const double DECISIVENESS = 0.6;
/* Of the best expert's share: less is not worth its time in every prediction. */
static const double MIN_SHARE = 0.15;

/* With this many sites, their errors and the normal distribution have an equal say in the intervals. */
static const double TELLING_SITES = 30;
/* Tuning has seen the sites that it is judged on, so new errors are larger by about FLATTERY / sites^FADING.
 */
static const double FLATTERY = 5.5, FADING = 0.7;
/* Of a value: even computed data were written with only so many digits. */
static const double ROUNDING = 3e-5;

/* The summed relative leave-one-out error within the patches. */
static double patch_error(Tuner *tuner)
{
    double sum = 0;
    for (Patch *patch = tuner->patch; patch < tuner->patch + tuner->patches; patch++) {
        const double *magnitude = feature_column(&patch->sites.features, FEATURE_MAGNITUDE);
        if (!isfinite(process_solve(&patch->process, &tuner->knobs.kernel)))
            return INFINITY;
        for (size_t i = 0; i < patch->sites.features.places; i++)
            if (!patch->sites.aside[i])
                sum += fabs(process_verdict(&patch->process, i).error) / magnitude[i];
    }
    return sum;
}

static void choose_experts(const Study *study, size_t kinds, Solution *solution)
{
    Mixture *mixture = solution->mixture;
    double error[SURFACE_KINDS], total = 0, power = DECISIVENESS * sqrt(mixture->sites.places);
    size_t best = 0;
    for (size_t kind = 0; kind < kinds; kind++) {
        error[kind] = kinds > 1 ? patch_error(study->tuner[kind]) : 0;
        best = error[kind] < error[best] ? kind : best;
    }
    for (size_t kind = 0; kind < kinds; kind++) {
        double share = kind == best ? 1 : pow(error[best] / error[kind], power);
        if (share >= MIN_SHARE) {
            solution->kind[mixture->experts] = kind;
            mixture->expert[mixture->experts++] = (Expert){study->tuner[kind]->knobs.kernel, .share = share};
            total += share;
        }
    }
    for (size_t e = 0; e < mixture->experts; e++)
        mixture->expert[e].share /= total;
}

static bool condition_expert(const Study *study, Solution *solution, size_t e, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    Mixture *mixture = solution->mixture;
    Expert *expert = &mixture->expert[e];
    Process process;
    expert->weight = ARENA_NEW(arena, double, mixture->sites.stride);
    if (!process_init(&process, &expert->kernel, &study->pool.sites, e == 0 ? arena : &scratch, &scratch) ||
        !expert->weight)
        return fault_no_memory(fault);
    if (!isfinite(process_solve(&process, &expert->kernel)))
        return fault_set(fault, FAULT_UNUSABLE,
                         "The values span too wide a range for a Gaussian process. Check their units, or use "
                         "the method rf.");
    for (size_t site = 0; site < mixture->sites.places; site++) {
        Verdict verdict = process_verdict(&process, site);
        expert->weight[site] = process.weight[site];
        solution->verdict[site].error += expert->share * verdict.error;
        if (e == 0)
            solution->verdict[site].variance = verdict.variance;
    }
    if (e == 0)
        mixture->whitener = process.matrix;
    return mixture_prepare(mixture, expert, arena) || fault_no_memory(fault);
}

bool study_solve(const Study *study, size_t kinds, Solution *solution, Arena *arena, Fault *fault)
{
    const Pool *pool = &study->pool;
    *solution->mixture = (Mixture){.frame = study->frame, .scatter = pool->scatter};
    solution->verdict = ARENA_NEW(study->scratch, Verdict, pool->centres.rows);
    if (!solution->verdict || !features_at(&solution->mixture->sites, &study->frame, &pool->centres, arena))
        return fault_no_memory(fault);
    choose_experts(study, kinds, solution);
    for (size_t e = 0; e < solution->mixture->experts; e++)
        if (!context_proceed(study->fit->context, fault) ||
            !condition_expert(study, solution, e, arena, fault))
            return false;
    return true;
}

bool study_calibrate(const Study *study, Solution *solution, Fault *fault)
{
    size_t heard = 0, sites = solution->mixture->sites.places;
    double *deviations = ARENA_UNSET(study->scratch, double, sites);
    if (!deviations)
        return fault_no_memory(fault);
    for (size_t site = 0; site < sites; site++)
        if (!study->pool.sites.aside[site])
            deviations[heard++] =
                fabs(solution->verdict[site].error) / sqrt(solution->verdict[site].variance);
    double trust = heard / (heard + TELLING_SITES);
    double covering = trust * quantile(deviations, heard, 0.95) + (1 - trust) * NORMAL_95;
    if (study->frame.is_freeform) {
        /* On a computed grid, a site's row and column give it away, which says nothing of the gaps. */
        covering = fmax(covering, NORMAL_95);
        solution->mixture->scatter = fmax(solution->mixture->scatter, ROUNDING * ROUNDING);
    }
    solution->mixture->widening = covering * (1 + FLATTERY / pow(heard, FADING));
    return true;
}

/* A row's prediction is that for its site's centre by the other sites, plus the way from there to the row. */
bool study_hold_out(const Study *study, const Solution *solution, HeldOut *out, Fault *fault)
{
    SCRATCH(scratch);
    const Samples *samples = study->fit->samples;
    const Mixture *mixture = solution->mixture;
    const Pool *pool = &study->pool;
    const double *at_sites = mixture_values(mixture, &pool->centres, study->fit->context, &scratch, fault);
    const double *at_rows = mixture_values(mixture, &samples->points, study->fit->context, &scratch, fault);
    if (!at_sites || !at_rows)
        return false;
    const double *prior = feature_column(&mixture->sites, FEATURE_MEAN);
    const double *magnitude = feature_column(&mixture->sites, FEATURE_MAGNITUDE);
    const Frame *frame = &mixture->frame;
    for (size_t row = 0; row < samples->points.rows; row++) {
        size_t site = pool->site_of[row];
        Verdict verdict = solution->verdict[site];
        double centre = prior[site] + pool->sites.value[site] - verdict.error;
        double variance = fmax(verdict.variance - pool->sites.scatter[site], 0);
        out->mean[row] = frame->offset + frame->scale * centre + (at_rows[row] - at_sites[site]);
        out->margin[row] = mixture_margin(mixture, variance, magnitude[site]);
        Verdict own = {.error = (samples->y[row] - out->mean[row]) / frame->scale};
        out->outlier[row] =
            (pool->sites.aside[site] || pool->doubted[row]) && grossness(own, magnitude[site]) > 1;
    }
    return true;
}
