#include "estimators/classic/variogram.h"

#include "base/random.h"
#include "base/vector.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <nlopt.h>

enum {
    CLUSTER_SITES = 8,
    MAX_EVALUATIONS = 60,
};
enum { LOG_NOISE, LOG_RANGE, UNKNOWNS };

static const double MIN_NOISE = 1e-8, MAX_NOISE = 1e3, MIN_RANGE = 0.02;
static const double MAX_RANGE = 8;    /* in diagonals of the unit box */
static const double TOLERANCE = 0.05; /* in −2 log likelihood */

bool subset_reserve(DataSites *subset, size_t count, size_t inputs, Arena *arena)
{
    double *block = ARENA_UNSET(arena, double, (inputs + 2) * count);
    if (!block)
        return false;
    *subset = (DataSites){.tree.inputs = inputs, .y = block, .repeats = block + count};
    for (size_t input = 0; input < inputs; input++)
        subset->tree.x[input] = block + (input + 2) * count;
    return true;
}

void subset_choose(DataSites *subset, const DataSites *sites, const uint32_t *chosen, size_t count)
{
    subset->tree.count = count;
    for (size_t i = 0; i < count; i++) {
        subset->y[i] = sites->y[chosen[i]];
        subset->repeats[i] = sites->repeats[chosen[i]];
        for (size_t input = 0; input < sites->tree.inputs; input++)
            subset->tree.x[input][i] = sites->tree.x[input][chosen[i]];
    }
}

VECTOR_CLONES void variogram_correlations(const Variogram *variogram, const DataSites *sites,
                                          const double *point, size_t first, size_t count, double *out)
{
    kdtree_squared_distances(&sites->tree, point, first, count, out);
    double scale = 1 / variogram->range;
    if (variogram->shape == SPHERICAL) {
        for (size_t i = 0; i < count; i++) {
            double h = sqrt(out[i]) * scale;
            out[i] = h < 1 ? 1 - h * (1.5 - 0.5 * h * h) : 0;
        }
    } else if (variogram->shape == LINEAR) {
        for (size_t i = 0; i < count; i++)
            out[i] = 1 - sqrt(out[i]) * scale;
    } else { /* these fall to 5 % at the range */
        for (size_t i = 0; i < count; i++) {
            double decay = 3 * scale * (variogram->shape == GAUSSIAN ? out[i] * scale : sqrt(out[i]));
            out[i] = decay < 100 ? -decay : -100; /* subnormal numbers are slow */
        }
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            out[i] = exp(out[i]);
    }
}

bool system_reserve(KrigingSystem *system, size_t count, Arena *arena)
{
    *system = (KrigingSystem){
        .factor = ARENA_NEW(arena, double, count *count),
        .ones = ARENA_UNSET(arena, double, count),
        .residual = ARENA_UNSET(arena, double, count),
    };
    return !arena->failed;
}

static bool factorise(KrigingSystem *system, const DataSites *sites, const Variogram *variogram)
{
    size_t n = sites->tree.count;
    for (size_t site = 0; site < n; site++) {
        double point[MAX_INPUTS], *diagonal = &system->factor[site * n + site];
        kdtree_point(&sites->tree, site, point);
        variogram_correlations(variogram, sites, point, site, n - site, diagonal);
        *diagonal += variogram->noise / sites->repeats[site];
    }
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, system->factor, (int)n) == 0;
}

void system_solve(KrigingSystem *system, const DataSites *sites, Variogram *variogram)
{
    while (!factorise(system, sites, variogram) && variogram->noise >= MIN_NOISE / 2 &&
           isfinite(variogram->noise))
        variogram->noise *= 10;
    int n = (int)(system->count = sites->tree.count);
    double origin = sites->y[0];
    for (int i = 0; i < n; i++) {
        system->ones[i] = 1;
        system->residual[i] = sites->y[i] - origin;
    }
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, system->factor, n, system->ones, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, system->factor, n, system->residual,
                1);
    system->precision = cblas_ddot(n, system->ones, 1, system->ones, 1);
    double shift = cblas_ddot(n, system->ones, 1, system->residual, 1) / system->precision;
    cblas_daxpy(n, -shift, system->ones, 1, system->residual, 1);
    system->mean = origin + shift;
}

typedef struct {
    DataSites sites;
    KrigingSystem system;
    double repeats; /* rows beyond each site's first */
    double scatter; /* theirs */
    Variogram trial, best;
    double min_deviance;
} VariogramLikelihood;

/* −2 × the restricted log likelihood of all the rows, less a constant, at the best sill for the rest. */
static double deviance(unsigned unknowns, const double *at, double *gradient, void *argument)
{
    (void)gradient;
    VariogramLikelihood *likelihood = argument;
    Variogram *trial = &likelihood->trial;
    KrigingSystem *system = &likelihood->system;
    trial->noise = exp(at[LOG_NOISE]);
    if (unknowns > LOG_RANGE)
        trial->range = exp(at[LOG_RANGE]);
    system_solve(system, &likelihood->sites, trial);

    size_t n = system->count;
    double freedom = fmax((double)n - 1 + likelihood->repeats, 1);
    double squares = cblas_ddot((int)n, system->residual, 1, system->residual, 1);
    trial->sill = (squares + likelihood->scatter / trial->noise) / freedom;
    double total = freedom * log(trial->sill + DBL_MIN) + log(system->precision) +
                   likelihood->repeats * log(trial->noise);
    for (size_t i = 0; i < n; i++)
        total += 2 * log(system->factor[i * n + i]);
    if (!(total >= likelihood->min_deviance - 1e-6)) { /* so that rounding chooses nothing on a plateau */
        likelihood->min_deviance = total;
        likelihood->best = *trial;
    }
    return total;
}

static size_t choose_clusters(const DataSites *sites, uint32_t chosen[MAX_FITTED_SITES])
{
    size_t count = 0, clusters = MAX_FITTED_SITES / CLUSTER_SITES;
    if (sites->tree.count <= MAX_FITTED_SITES) {
        for (; count < sites->tree.count; count++)
            chosen[count] = count;
        return count;
    }
    Random random = {0};
    for (size_t cluster = 0; cluster < clusters; cluster++) { /* the tree's order spreads them out */
        double point[MAX_INPUTS];
        Neighbours nearest;
        kdtree_point(&sites->tree,
                     (cluster * sites->tree.count + random_below(&random, sites->tree.count)) / clusters,
                     point);
        kdtree_nearest(&sites->tree, point, CLUSTER_SITES, NULL, &nearest);
        for (size_t i = 0; i < nearest.count; i++) {
            size_t seen = 0;
            chosen[count] = nearest.index[i];
            while (chosen[seen] != chosen[count])
                seen++;
            count += seen == count;
        }
    }
    return count;
}

/* The repeats of the chosen sites, taken to scatter as all repeats do. */
static void count_repeats(VariogramLikelihood *likelihood, const DataSites *sites,
                          const SiteMembership *membership)
{
    double all = 0;
    for (size_t site = 0; site < sites->tree.count; site++)
        all += sites->repeats[site] - 1;
    for (size_t site = 0; site < likelihood->sites.tree.count; site++)
        likelihood->repeats += likelihood->sites.repeats[site] - 1;
    if (membership->scatter > 0)
        likelihood->scatter = membership->scatter * likelihood->repeats / all;
    else
        likelihood->repeats = 0; /* copies of rows say nothing of the noise */
}

bool variogram_fit(Variogram *variogram, const DataSites *sites, const SiteMembership *membership,
                   Fault *fault)
{
    SCRATCH(scratch);
    uint32_t chosen[MAX_FITTED_SITES];
    size_t count = choose_clusters(sites, chosen);
    /* A linear variogram has only a slope. Its range is any that makes K positive definite. */
    VariogramLikelihood likelihood = {
        .trial = {.shape = variogram->shape, .range = 2 * (double)sites->tree.inputs},
        .min_deviance = INFINITY};
    unsigned unknowns = variogram->shape == LINEAR ? LOG_RANGE : UNKNOWNS;
    if (!subset_reserve(&likelihood.sites, count, sites->tree.inputs, &scratch) ||
        !system_reserve(&likelihood.system, count, &scratch))
        return fault_no_memory(fault);
    subset_choose(&likelihood.sites, sites, chosen, count);
    count_repeats(&likelihood, sites, membership);

    nlopt_opt search = nlopt_create(NLOPT_LN_NELDERMEAD, unknowns);
    if (!search)
        return fault_no_memory(fault);
    double diagonal = sqrt((double)sites->tree.inputs), found;
    double at[] = {[LOG_NOISE] = log(0.01), [LOG_RANGE] = log(0.6 * diagonal)};
    nlopt_set_min_objective(search, deviance, &likelihood);
    nlopt_set_lower_bounds(search, (double[]){log(MIN_NOISE), log(MIN_RANGE)});
    nlopt_set_upper_bounds(search, (double[]){log(MAX_NOISE), log(MAX_RANGE * diagonal)});
    nlopt_set_initial_step(search, (double[]){[LOG_NOISE] = 2, [LOG_RANGE] = 0.7});
    nlopt_set_ftol_abs(search, TOLERANCE);
    nlopt_set_maxeval(search, MAX_EVALUATIONS);
    nlopt_optimize(search, at, &found);
    nlopt_destroy(search);
    *variogram = likelihood.best;
    return isfinite(likelihood.min_deviance) ||
           fault_set(fault, FAULT_UNUSABLE,
                     "No variogram fits these values. Check the target for absurd ones.");
}
