/* Ordinary kriging. With k the correlations of a point with the sites, and v = L⁻¹ k (see KrigingSystem):
 *
 *     estimate = mean + vᵀ residual
 *     variance of a new measurement = nugget + sill × (1 − vᵀv + (1 − vᵀ ones)² / precision)
 *
 * Up to MAX_GLOBAL_SITES there is one system of all sites. Past that, each point solves its neighbours'.
 *
 * How alike two measurements are expected to be at a distance h, in inputs scaled to 0..1:
 *
 *     γ(h) = nugget + sill × (1 − ρ(h / range))
 *
 * The nugget is a measurement's own noise, so repeats may disagree and kriging's system stays regular. */
#include "base/numeric.h"
#include "base/random.h"
#include "base/vector.h"
#include "estimators/classic/sites.h"

#include <assert.h>
#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <nlopt.h>

enum {
    MAX_GLOBAL_SITES = 2000, /* their system takes 32 MB, and a tenth of a second to solve */
    NEIGHBOURS = 32,
    MAX_FITTED_SITES = 320, /* of more, the likelihood sees clusters, which show both nugget and range */
    CLUSTER_SITES = 8,
    MAX_EVALUATIONS = 60, /* of the likelihood */
};

enum { SPHERICAL, EXPONENTIAL, GAUSSIAN, LINEAR };

typedef struct {
    size_t shape;
    double range, sill;
    double noise; /* nugget / sill */
} Variogram;

/* The system of some sites, with K = ρ + noise / repeats on the diagonal = L Lᵀ. All arrays are the
 * caller's; the matrix is [site][site] in column-major order, and only its lower triangle counts. */
typedef struct {
    size_t count;
    double *factor;   /* L */
    double *ones;     /* L⁻¹ 1 */
    double *residual; /* L⁻¹ (y − mean) */
    double mean;      /* by generalised least squares */
    double precision; /* 1ᵀ K⁻¹ 1 */
} KrigingSystem;

enum { LOG_NOISE, LOG_RANGE, UNKNOWNS };

static const double MIN_NOISE = 1e-8, MAX_NOISE = 1e3, MIN_RANGE = 0.02;
static const double MAX_RANGE = 8;    /* in diagonals of the unit box */
static const double TOLERANCE = 0.05; /* in −2 log likelihood */

/* Room for copies of some of the sites, without a tree. */
static bool subset_reserve(DataSites *subset, size_t count, size_t inputs, Arena *arena)
{
    double *block = ARENA_UNSET(arena, double, (inputs + 2) * count);
    if (!block)
        return false;
    *subset = (DataSites){.tree.inputs = inputs, .y = block, .repeats = block + count};
    for (size_t input = 0; input < inputs; input++)
        subset->tree.x[input] = block + (input + 2) * count;
    return true;
}

static void subset_choose(DataSites *subset, const DataSites *sites, const uint32_t *chosen, size_t count)
{
    assert(subset->tree.inputs == sites->tree.inputs);
    subset->tree.count = count;
    for (size_t i = 0; i < count; i++) {
        subset->y[i] = sites->y[chosen[i]];
        subset->repeats[i] = sites->repeats[chosen[i]];
        for (size_t input = 0; input < sites->tree.inputs; input++)
            subset->tree.x[input][i] = sites->tree.x[input][chosen[i]];
    }
}

/* ρ between a point and `count` sites from `first` on. */
VECTOR_CLONES static void variogram_correlations(const Variogram *variogram, const DataSites *sites,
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

static bool system_reserve(KrigingSystem *system, size_t count, Arena *arena)
{
    *system = (KrigingSystem){
        .factor = ARENA_NEW(arena, double, (count * count)),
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

/* Where K is not positive definite, raises the variogram's noise until it is. */
static void system_solve(KrigingSystem *system, const DataSites *sites, Variogram *variogram)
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

/* Finds the range, sill and noise of the greatest restricted likelihood, for the shape that is set. */
static bool variogram_fit(Variogram *variogram, const DataSites *sites, const SiteMembership *membership,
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

enum { VARIOGRAM };

static const char *const shapes[] = {
    [SPHERICAL] = "spherical",
    [EXPONENTIAL] = "exponential",
    [GAUSSIAN] = "gaussian",
    [LINEAR] = "linear",
    NULL,
};

static const Param kriging_params[] = {
    [VARIOGRAM] = {.name = "variogram",
                   .help = "The variogram's shape. Its nugget, sill and range are fitted.",
                   .type = PARAM_CHOICE,
                   .default_value.number = SPHERICAL,
                   .choices = shapes},
};

typedef struct {
    DataSites sites;
    Variogram variogram;
    KrigingSystem system; /* of all the sites; unused where there are too many */
    double *weights;      /* K⁻¹ (y − mean), so that an estimate alone needs no solve */
} Kriging;

static bool is_global(size_t sites)
{
    return sites <= MAX_GLOBAL_SITES;
}

static Cost kriging_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    Cost cost = sites_cost(rows, groups, inputs, NEIGHBOURS);
    size_t sites = is_global(rows) ? rows : groups;
    double solved = is_global(sites) ? (double)sites : 0, fitted = fmin((double)sites, MAX_FITTED_SITES);
    cost.bytes += 8 * (solved * solved + fitted * fitted);
    cost.seconds += 2e-11 * pow(solved, 3) + 3e-7 * fitted * fitted + 3e-6 * (double)groups;
    return cost;
}

static void note_variogram(const Kriging *kriging, Notes *notes)
{
    const Variogram *variogram = &kriging->variogram;
    notes_number(notes, "nugget", variogram->noise * variogram->sill);
    if (variogram->shape == LINEAR) {
        notes_number(notes, "slope", variogram->sill / variogram->range);
    } else {
        notes_number(notes, "partial_sill", variogram->sill);
        notes_number(notes, "range", variogram->range);
    }
    size_t count = kriging->sites.tree.count;
    notes_number(notes, "neighbours", (double)(is_global(count) ? count : NEIGHBOURS));
}

static bool kriging_fit(void *state, const Fit *fit, Fault *fault)
{
    Kriging *kriging = state;
    kriging->variogram.shape = (size_t)fit->params->at[VARIOGRAM].number;
    SCRATCH(scratch);
    SiteMembership membership;
    if (!sites_gather(&kriging->sites, &membership, fit->samples, MAX_GLOBAL_SITES, fit->arena, &scratch,
                      fault) ||
        !context_proceed(fit->context, fault) ||
        !variogram_fit(&kriging->variogram, &kriging->sites, &membership, fault))
        return false;

    int n = (int)kriging->sites.tree.count;
    if (is_global(n)) {
        KrigingSystem *system = &kriging->system;
        kriging->weights = ARENA_UNSET(fit->arena, double, n);
        if (!system_reserve(system, n, fit->arena))
            return fault_no_memory(fault);
        system_solve(system, &kriging->sites, &kriging->variogram);
        cblas_dcopy(n, system->residual, 1, kriging->weights, 1);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, system->factor, n,
                    kriging->weights, 1);
    }
    note_variogram(kriging, fit->notes);
    context_advance(fit->context, 1);
    return true;
}

static double margin_of(const Variogram *variogram, const KrigingSystem *system, const double *v)
{
    int n = (int)system->count;
    double unexplained = 1 - cblas_ddot(n, v, 1, v, 1), bias = 1 - cblas_ddot(n, v, 1, system->ones, 1);
    double of_the_map = fmax(unexplained + bias * bias / system->precision, 0);
    return NORMAL_95 * sqrt(variogram->sill * (variogram->noise + of_the_map));
}

static bool predict_globally(const Kriging *kriging, const Points *at, double *mean, double *margin,
                             Arena *scratch)
{
    const KrigingSystem *system = &kriging->system;
    int n = (int)system->count;
    size_t stride = margin ? n : 0;
    double *k = ARENA_UNSET(scratch, double, n + stride * at->rows); /* [row][site], if the margins need it */
    if (!k)
        return false;
    for (size_t row = 0; row < at->rows; row++) {
        double point[MAX_INPUTS];
        sites_point_of(at, row, point);
        variogram_correlations(&kriging->variogram, &kriging->sites, point, 0, n, k + row * stride);
        mean[row] = system->mean + cblas_ddot(n, k + row * stride, 1, kriging->weights, 1);
    }
    if (!margin)
        return true;
    if (at->rows == 1)
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, system->factor, n, k, 1);
    else
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, (int)at->rows, 1,
                    system->factor, n, k, n);
    for (size_t row = 0; row < at->rows; row++)
        margin[row] = margin_of(&kriging->variogram, system, k + row * stride);
    return true;
}

static bool predict_locally(const Kriging *kriging, const Points *at, double *mean, double *margin,
                            Arena *scratch)
{
    DataSites around;
    KrigingSystem system;
    if (!subset_reserve(&around, NEIGHBOURS, at->inputs, scratch) ||
        !system_reserve(&system, NEIGHBOURS, scratch))
        return false;
    for (size_t row = 0; row < at->rows; row++) {
        double point[MAX_INPUTS], v[NEIGHBOURS];
        Neighbours nearest;
        Variogram variogram = kriging->variogram;
        sites_point_of(at, row, point);
        kdtree_nearest(&kriging->sites.tree, point, NEIGHBOURS, NULL, &nearest);
        subset_choose(&around, &kriging->sites, nearest.index, nearest.count);
        system_solve(&system, &around, &variogram);
        int n = (int)around.tree.count;
        variogram_correlations(&variogram, &around, point, 0, n, v);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, system.factor, n, v, 1);
        mean[row] = system.mean + cblas_ddot(n, v, 1, system.residual, 1);
        if (margin)
            margin[row] = margin_of(&variogram, &system, v);
    }
    return true;
}

static bool kriging_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    const Kriging *kriging = state;
    return (is_global(kriging->sites.tree.count) ? predict_globally : predict_locally)(kriging, at, mean,
                                                                                       margin, scratch);
}

static double kriging_predict_seconds(const void *state, bool margin)
{
    const DataSites *sites = &((const Kriging *)state)->sites;
    if (!is_global(sites->tree.count))
        return 4e-6 + sites_search_seconds(sites->tree.count, sites->tree.inputs, NEIGHBOURS);
    double n = (double)sites->tree.count;
    return 1e-9 * n + (margin ? 3e-11 * n * n : 0);
}

static void kriging_archive(void *state, size_t inputs, Archive *archive)
{
    Kriging *kriging = state;
    sites_archive(&kriging->sites, inputs, archive);
    archive_count(archive, &kriging->variogram.shape, SPHERICAL, LINEAR);
    ARCHIVE_VALUE(archive, kriging->variogram.range);
    ARCHIVE_VALUE(archive, kriging->variogram.sill);
    ARCHIVE_VALUE(archive, kriging->variogram.noise);
    size_t n = kriging->sites.tree.count;
    if (!is_global(n))
        return;
    KrigingSystem *system = &kriging->system;
    archive_count(archive, &system->count, n, n);
    ARCHIVE_ARRAY(archive, system->factor, n * n);
    ARCHIVE_ARRAY(archive, system->ones, n);
    ARCHIVE_VALUE(archive, system->mean);
    ARCHIVE_VALUE(archive, system->precision);
    ARCHIVE_ARRAY(archive, kriging->weights, n);
}

const Method kriging_method = {
    .name = "kriging",
    .help = "Ordinary kriging with a fitted variogram. Gives intervals.",
    .version = 1,
    .params = kriging_params,
    .param_count = COUNT_OF(kriging_params),
    .state_size = sizeof(Kriging),
    .has_margin = true,
    .check = sites_check,
    .cost = kriging_cost,
    .fit = kriging_fit,
    .predict = kriging_predict,
    .predict_seconds = kriging_predict_seconds,
    .archive = kriging_archive,
};
