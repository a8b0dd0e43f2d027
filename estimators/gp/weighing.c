#include "estimators/gp/weighing.h"

#include <math.h>

/* A kernel's share goes as its mean error to the power of −DECISIVENESS √sites: the more sites, the less a
 * difference between kernels is chance. */
static const double DECISIVENESS = 0.6;
/* Of the best kernel's share: less is not worth its time in every prediction. */
static const double MIN_SHARE = 0.15;
/* Two mixtures are equally good if their errors, and their predictions, differ by less than these shares of
 * the error. */
static const double SAME_ERROR = 0.002, SAME_PREDICTION = 0.1;

/* The summed relative leave-one-out error of a mixture of solved kernels. */
static double mixture_error(Tuner *const *tuner, const Shares *shares)
{
    double sum = 0;
    for (size_t patch = 0; patch < tuner[0]->patches; patch++) {
        const Observations *sites = &tuner[0]->patch[patch].sites;
        const double *magnitude = feature_column(&sites->features, FEATURE_MAGNITUDE);
        for (size_t i = 0; i < sites->features.rows; i++) {
            double error = 0;
            for (size_t k = 0; k < MAX_KERNELS; k++)
                if (shares->of[k] != 0 && !sites->excluded[i])
                    error += shares->of[k] * process_residual(&tuner[k]->patch[patch].process, i).error;
            sum += fabs(error) / magnitude[i];
        }
    }
    return sum;
}

static double mixture_distance(Tuner *const *tuner, Shares one, const Shares *other)
{
    for (size_t k = 0; k < MAX_KERNELS; k++)
        one.of[k] -= other->of[k];
    return mixture_error(tuner, &one);
}

static double kernel_error(Tuner *tuner)
{
    for (Patch *patch = tuner->patch; patch < tuner->patch + tuner->patches; patch++)
        if (!isfinite(process_solve(&patch->process, &tuner->hyperparameters.kernel)))
            return INFINITY;
    return mixture_error(&tuner, &(Shares){{1}});
}

/* Keeps the kernels whose bits are set, in the same proportions. */
static Shares shares_among(const Shares *all, unsigned kept)
{
    Shares some = {0};
    double total = 0;
    for (size_t k = 0; k < MAX_KERNELS; k++)
        total += kept >> k & 1 ? all->of[k] : 0;
    for (size_t k = 0; k < MAX_KERNELS; k++)
        some.of[k] = kept >> k & 1 ? all->of[k] / total : 0;
    return some;
}

static size_t component_count(Tuner *const *tuner, const Shares *shares)
{
    size_t count = 0;
    for (size_t k = 0; k < MAX_KERNELS; k++)
        count += shares->of[k] > 0 ? tuner[k]->hyperparameters.kernel.count : 0;
    return count;
}

/* Of the subsets of `useful` that are as good as the whole, the one that is quickest to predict with. */
static Shares quickest_mixture(Tuner *const *tuner, const Shares *all, unsigned useful)
{
    Shares whole = shares_among(all, useful), quickest = whole;
    double usual = mixture_error(tuner, &whole), lowest = usual;
    for (unsigned kept = useful; kept > 0; kept = (kept - 1) & useful) {
        Shares some = shares_among(all, kept);
        size_t cost = component_count(tuner, &some), to_beat = component_count(tuner, &quickest);
        double error = mixture_error(tuner, &some);
        if (error > (1 + SAME_ERROR) * usual ||
            mixture_distance(tuner, some, &whole) > SAME_PREDICTION * usual)
            continue;
        if (cost < to_beat || (cost == to_beat && error < lowest)) {
            quickest = some;
            lowest = error;
        }
    }
    return quickest;
}

Shares weigh_kernels(Tuner *const *tuner, size_t kernels)
{
    if (kernels == 1)
        return (Shares){{1}};
    double error[MAX_KERNELS], sites = 0;
    size_t best = 0;
    for (size_t patch = 0; patch < tuner[0]->patches; patch++)
        sites += tuner[0]->patch[patch].sites.features.rows;
    for (size_t k = 0; k < kernels; k++) {
        error[k] = kernel_error(tuner[k]);
        best = error[k] < error[best] ? k : best;
    }
    Shares all = {0};
    unsigned useful = 0;
    for (size_t k = 0; k < kernels; k++) {
        all.of[k] = k == best ? 1 : pow(error[best] / error[k], DECISIVENESS * sqrt(sites));
        useful |= (unsigned)(all.of[k] >= MIN_SHARE) << k;
    }
    /* The sites of a single patch are too few to tell good mixtures apart, and are quick to predict from. */
    return tuner[0]->patches > 1 ? quickest_mixture(tuner, &all, useful) : shares_among(&all, useful);
}
