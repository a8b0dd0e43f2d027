/* Ordinary kriging. With k the correlations of a point with the sites, and v = L⁻¹ k (see KrigingSystem):
 *
 *     estimate = mean + vᵀ residual
 *     variance of a new measurement = nugget + sill × (1 − vᵀv + (1 − vᵀ ones)² / precision)
 *
 * Up to MAX_GLOBAL_SITES there is one system of all sites. Past that, each point solves its neighbours'. */
#include "base/numeric.h"
#include "estimators/classic/variogram.h"

#include <cblas.h>
#include <math.h>

enum { VARIOGRAM };
enum { MAX_GLOBAL_SITES = 2000, NEIGHBOURS = 32 };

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
                   .max = LINEAR,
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
