#include "estimators/gp/ensemble.h"

#include "estimators/gp/tuning.h"

#include <cblas.h>
#include <math.h>

bool ensemble_prepare(const Ensemble *ensemble, EnsembleMember *member, Arena *arena)
{
    const FeatureMatrix *sites = &ensemble->sites;
    member->sites = embedding_new(&member->kernel, sites, arena);
    if (!member->sites.values)
        return false;
    kernel_embed(&member->kernel, sites, &member->sites);
    for (size_t trend = 0; trend < sites->basis->trends; trend++)
        member->trend[trend] = cblas_ddot(sites->rows, trend_column(sites, trend), 1, member->weight, 1);
    return true;
}

bool ensemble_of_prior(Ensemble *ensemble, const Prior *prior, Arena *arena)
{
    *ensemble = (Ensemble){.basis = prior->basis, .members = 1, .widening = NORMAL_95};
    Hyperparameters hyperparameters;
    hyperparameters_init(&hyperparameters, &prior->kernel[0], &prior->basis);
    ensemble->member[0] = (EnsembleMember){hyperparameters.kernel, 1, .weight = ARENA_NEW(arena, double, 0)};
    ensemble->sites = (FeatureMatrix){&ensemble->basis, .values = ARENA_NEW(arena, double, 0)};
    return !arena->failed && ensemble_prepare(ensemble, ensemble->member, arena);
}

double ensemble_margin(const Ensemble *ensemble, double variance, double magnitude)
{
    return ensemble->basis.scale *
           sqrt(pow(ensemble->widening, 2) * variance + pow(NORMAL_95 * magnitude, 2) * ensemble->scatter);
}

/* What an ensemble makes of some points. */
typedef struct {
    FeatureMatrix features;
    Embedding embedding; /* the first member's */
    double *mean;        /* [point], in the units of the basis */
    double *link;        /* NULL, or [point][the sites' stride]: L⁻¹ times its covariance with the sites */
} Posterior;

static bool add_member(const EnsembleMember *member, Posterior *posterior, bool is_first, Arena *scratch)
{
    const FeatureMatrix *features = &posterior->features;
    size_t sites = member->sites.rows, stride = member->sites.stride;
    Embedding embedding = embedding_new(&member->kernel, features, scratch);
    double *work = ARENA_UNSET(scratch, double, 2 * stride);
    if (scratch->failed)
        return false;
    kernel_embed(&member->kernel, features, &embedding);
    for (size_t i = 0; i < features->rows; i++) {
        double *row = is_first && posterior->link ? posterior->link + i * stride : work + stride;
        kernel_row(&member->kernel, &embedding, i, &member->sites, sites, row, work);
        double mean = cblas_ddot(stride, row, 1, member->weight, 1);
        for (size_t trend = 0; trend < features->basis->trends; trend++)
            mean += member->trend[trend] * trend_column(features, trend)[i];
        posterior->mean[i] += member->share * mean;
    }
    if (is_first)
        posterior->embedding = embedding;
    return true;
}

/* Adds the trends' covariance to `sum`: [a's point][b's point], with rows of `stride`. */
static void add_trends(const FeatureMatrix *a, const FeatureMatrix *b, double *sum, size_t stride)
{
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, a->rows, b->rows, a->basis->trends, 1,
                trend_column(a, 0), a->stride, trend_column(b, 0), b->stride, 1, sum, stride);
}

static void whiten(const Ensemble *ensemble, double *link, size_t points)
{
    size_t sites = ensemble->sites.rows, stride = ensemble->sites.stride;
    if (points == 1) /* spares BLAS a copy of the matrix */
        cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, sites, ensemble->whitener, stride,
                    link, 1);
    else
        cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, points, sites, 1,
                    ensemble->whitener, stride, link, stride);
}

static bool posterior_at(const Ensemble *ensemble, const Points *at, bool linked, Posterior *posterior,
                         Arena *scratch)
{
    size_t stride = ensemble->sites.stride;
    posterior->link = linked ? ARENA_UNSET(scratch, double, at->rows *stride) : NULL;
    if (!features_at(&posterior->features, &ensemble->basis, at, scratch))
        return false;
    posterior->mean = feature_column(&posterior->features, FEATURE_MEAN);
    for (size_t e = 0; e < ensemble->members; e++)
        if (!add_member(&ensemble->member[e], posterior, e == 0, scratch))
            return false;
    if (linked && ensemble->sites.rows > 0) {
        add_trends(&posterior->features, &ensemble->sites, posterior->link, stride);
        whiten(ensemble, posterior->link, at->rows);
    }
    return true;
}

bool ensemble_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    const Ensemble *ensemble = state;
    const Kernel *kernel = &ensemble->member[0].kernel;
    Posterior posterior;
    if (!posterior_at(ensemble, at, margin != NULL, &posterior, scratch))
        return false;
    for (size_t i = 0; i < at->rows; i++) {
        mean[i] = ensemble->basis.offset + ensemble->basis.scale * posterior.mean[i];
        if (!margin)
            continue;
        const double *link = posterior.link + i * ensemble->sites.stride;
        double unexplained = kernel_variance(kernel, &posterior.features, &posterior.embedding, i) -
                             cblas_ddot(ensemble->sites.rows, link, 1, link, 1);
        margin[i] =
            ensemble_margin(ensemble, fmax(unexplained, 0) + kernel_noise(kernel, &posterior.embedding, i),
                            feature_column(&posterior.features, FEATURE_MAGNITUDE)[i]);
    }
    return true;
}

typedef struct {
    const Ensemble *ensemble;
    const Points *points;
    double *values;
} BlockPrediction;

static bool predict_block(void *argument, size_t block, Fault *fault)
{
    const BlockPrediction *job = argument;
    size_t first = block * PREDICT_BLOCK;
    Points at = points_block(job->points, first);
    SCRATCH(scratch);
    return ensemble_predict(job->ensemble, &at, job->values + first, NULL, &scratch) ||
           fault_no_memory(fault);
}

double *ensemble_values(const Ensemble *ensemble, const Points *points, const Context *context, Arena *arena,
                        Fault *fault)
{
    BlockPrediction job = {ensemble, points, ARENA_UNSET(arena, double, points->rows)};
    size_t blocks = (points->rows + PREDICT_BLOCK - 1) / PREDICT_BLOCK;
    bool done =
        job.values ? parallel_for(context, blocks, predict_block, &job, fault) : fault_no_memory(fault);
    return done ? job.values : NULL;
}

static double variance_unit(const Ensemble *ensemble)
{
    return pow(ensemble->basis.scale * ensemble->widening / NORMAL_95, 2);
}

bool ensemble_covariance(const void *state, const Points *a, const Points *b, double *covariance,
                         double *noise, Arena *scratch)
{
    const Ensemble *ensemble = state;
    const Kernel *kernel = &ensemble->member[0].kernel;
    size_t leading = ensemble->sites.stride ? ensemble->sites.stride : 1; /* BLAS refuses 0 */
    Posterior from, to;
    double *row = ARENA_UNSET(scratch, double, padded(b->rows));
    double *work = ARENA_UNSET(scratch, double, padded(b->rows));
    if (!posterior_at(ensemble, a, true, &from, scratch) || !posterior_at(ensemble, b, true, &to, scratch))
        return false;
    for (size_t i = 0; i < a->rows; i++) {
        kernel_row(kernel, &from.embedding, i, &to.embedding, b->rows, row, work);
        cblas_dcopy(b->rows, row, 1, covariance + i * b->rows, 1);
    }
    add_trends(&from.features, &to.features, covariance, b->rows);
    double unit = variance_unit(ensemble);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a->rows, b->rows, ensemble->sites.rows, -unit,
                from.link, leading, to.link, leading, unit, covariance, b->rows);
    for (size_t j = 0; j < b->rows; j++) {
        double margin = ensemble_margin(ensemble, kernel_noise(kernel, &to.embedding, j),
                                        feature_column(&to.features, FEATURE_MAGNITUDE)[j]);
        noise[j] = pow(margin / NORMAL_95, 2);
    }
    return true;
}

/* With l and m the links of the whole kernel and of its first part, it is that part's posterior covariance
 * plus (l − m)·(l − m). */
bool ensemble_change_covariance(const Ensemble *ensemble, const Points *a, const Points *b,
                                double *covariance, Arena *scratch)
{
    Ensemble *part = ARENA_UNSET(scratch, Ensemble, 1);
    double *noise = ARENA_UNSET(scratch, double, b->rows);
    if (scratch->failed)
        return false;
    *part = *ensemble;
    part->members = part->member[0].kernel.count = 1;
    size_t stride = ensemble->sites.stride;
    Posterior whole[2], first;
    for (size_t side = 0; side < 2; side++) {
        const Points *at = side ? b : a;
        if (!posterior_at(ensemble, at, true, &whole[side], scratch) ||
            !posterior_at(part, at, true, &first, scratch))
            return false;
        cblas_daxpy(at->rows * stride, -1, first.link, 1, whole[side].link, 1);
    }
    if (!ensemble_covariance(part, a, b, covariance, noise, scratch))
        return false;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a->rows, b->rows, ensemble->sites.rows,
                variance_unit(ensemble), whole[0].link, stride, whole[1].link, stride, 1, covariance,
                b->rows);
    return true;
}

static void whitener_archive(Ensemble *ensemble, Archive *archive)
{
    size_t sites = ensemble->sites.rows, stride = ensemble->sites.stride;
    if (archive->loading && archive_require(archive, archive->size / sizeof(double) >= sites * sites / 2))
        ensemble->whitener = ARENA_NEW(archive->arena, double, sites *stride);
    if (!archive_require(archive, ensemble->whitener != NULL))
        return;
    for (size_t site = 0; site < sites; site++)
        archive_bytes(archive, ensemble->whitener + site * stride, (site + 1) * sizeof(double));
}

void ensemble_archive(void *state, size_t inputs, Archive *archive)
{
    Ensemble *ensemble = state;
    if (archive->method_version > 1) /* before that, the caller has to restore the basis */
        basis_archive(&ensemble->basis, inputs, archive);
    features_archive(&ensemble->sites, &ensemble->basis, MAX_SITES, archive);
    archive_count(archive, &ensemble->members, 1, MAX_KERNELS);
    for (EnsembleMember *member = ensemble->member; member < ensemble->member + ensemble->members; member++) {
        kernel_archive(&member->kernel, &ensemble->basis, archive);
        ARCHIVE_VALUE(archive, member->share);
        ARCHIVE_ARRAY(archive, member->weight, ensemble->sites.stride);
        if (archive->loading && !archive->failed)
            archive_require(archive, ensemble_prepare(ensemble, member, archive->arena));
    }
    ARCHIVE_VALUE(archive, ensemble->widening);
    ARCHIVE_VALUE(archive, ensemble->scatter);
    whitener_archive(ensemble, archive);
}
