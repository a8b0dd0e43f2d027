#include "estimators/gp/process.h"

#include "base/vector.h"
#include "estimators/gp/cholesky.h"

#include <cblas.h>
#include <string.h>

/* A site that is excluded reads as the prior mean, with so much noise that it moves nothing. */
static const double EXCLUDED_VARIANCE = 100;
/* Added to each variance in proportion, which keeps K positive definite under rounding. */
static const double JITTER = 1e-10;

bool observations_subset(Observations *subset, const Observations *all, const size_t *members, size_t count,
                         Arena *arena)
{
    subset->value = ARENA_UNSET(arena, double, count);
    subset->scatter = ARENA_UNSET(arena, double, count);
    subset->excluded = ARENA_UNSET(arena, bool, count);
    if (!features_subset(&subset->features, &all->features, members, count, arena) || arena->failed)
        return false;
    for (size_t i = 0; i < count; i++) {
        subset->value[i] = all->value[members[i]];
        subset->scatter[i] = all->scatter[members[i]];
        subset->excluded[i] = all->excluded[members[i]];
    }
    return true;
}

bool process_init(Process *process, const Kernel *kernel, const Observations *sites, Arena *keep,
                  Arena *scratch)
{
    size_t stride = sites->features.stride;
    *process =
        (Process){.sites = sites,
                  .embedding = embedding_new(kernel, &sites->features, scratch),
                  .matrix = ARENA_NEW(keep, double, stride *stride),
                  .weight = ARENA_NEW(scratch, double, stride),
                  .precision = ARENA_NEW(scratch, double, stride),
                  .row = ARENA_NEW(scratch, double, stride),
                  .work = ARENA_NEW(scratch, double, stride + cholesky_work_size(sites->features.rows))};
    return !keep->failed && !scratch->failed;
}

static double used_value(const Observations *sites, size_t site)
{
    return sites->excluded[site] ? 0 : sites->value[site];
}

static void fill_covariance(Process *process, const Kernel *kernel)
{
    const Observations *sites = process->sites;
    const FeatureMatrix *features = &sites->features;
    const Embedding *embedding = &process->embedding;
    size_t count = features->rows, stride = features->stride;
    kernel_embed(kernel, features, &process->embedding);
    for (size_t i = 0; i < count; i++)
        kernel_row(kernel, embedding, i, embedding, i + 1, process->matrix + i * stride, process->work);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, count, features->basis->trends, 1,
                trend_column(features, 0), stride, 1, process->matrix, stride);
    for (size_t i = 0; i < count; i++) {
        double *variance = &process->matrix[i * stride + i];
        *variance += JITTER * *variance + kernel_noise(kernel, embedding, i) +
                     (sites->excluded[i] ? EXCLUDED_VARIANCE : sites->scatter[i]);
    }
}

VECTOR_CLONES static void sum_column_squares(const double *matrix, size_t count, size_t stride, double *sums)
{
    memset(sums, 0, count * sizeof *sums);
    for (size_t i = 0; i < count; i++)
#pragma omp simd
        for (size_t j = 0; j <= i; j++)
            sums[j] += matrix[i * stride + j] * matrix[i * stride + j];
}

double process_solve(Process *process, const Kernel *kernel)
{
    size_t count = process->embedding.rows, stride = process->embedding.stride;
    double *matrix = process->matrix, *weight = process->weight;
    fill_covariance(process, kernel);
    if (!cholesky_invert_factor(matrix, count, process->work))
        return INFINITY;

    double loss = 0;
    for (size_t i = 0; i < count; i++)
        weight[i] = used_value(process->sites, i);
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, count, matrix, stride, weight, 1);
    for (size_t i = 0; i < count; i++)
        loss += weight[i] * weight[i] / 2 - log(matrix[i * stride + i]);
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, count, matrix, stride, weight, 1);
    sum_column_squares(matrix, count, stride, process->precision);
    return isnan(loss) ? INFINITY : loss;
}

/* Leaving a site out needs only its weight and the diagonal of K⁻¹. */
LooResidual process_residual(const Process *process, size_t site)
{
    const Observations *sites = process->sites;
    double variance = 1 / process->precision[site];
    double error = sites->value[site] - used_value(sites, site) + process->weight[site] * variance;
    if (sites->excluded[site])
        variance += sites->scatter[site] - EXCLUDED_VARIANCE;
    return (LooResidual){error, fmax(variance, JITTER * JITTER)};
}

void process_invert(Process *process)
{
    cholesky_invert(process->matrix, process->embedding.rows);
}

void process_remove(Process *process, size_t site)
{
    size_t count = process->embedding.rows, stride = process->embedding.stride;
    double *column = process->row, share = -1 / process->precision[site];
    for (size_t i = 0; i < count; i++)
        column[i] = process->matrix[i < site ? site * stride + i : i * stride + site];
    cblas_daxpy(count, share * process->weight[site], column, 1, process->weight, 1);
    cblas_dsyr(CblasRowMajor, CblasLower, count, share, column, 1, process->matrix, stride);
    cblas_dcopy(count, process->matrix, stride + 1, process->precision, 1);
}

/* The loss changes by ½ trace((K⁻¹ − weight weightᵀ) dK). */
VECTOR_CLONES void process_gradient(Process *process, const Kernel *kernel, Embedding *gradient)
{
    const double *weight = process->weight;
    double *sensitivity = process->row;
    process_invert(process);
    memset(sensitivity, 0, process->embedding.stride * sizeof *sensitivity);
    for (size_t i = 0; i < process->embedding.rows; i++) {
        const double *inverse = process->matrix + i * process->embedding.stride;
#pragma omp simd
        for (size_t j = 0; j <= i; j++)
            sensitivity[j] = inverse[j] - weight[i] * weight[j];
        kernel_row_gradient(kernel, &process->embedding, i, sensitivity, i + 1, gradient, process->work);
    }
}

void process_site_gradient(Process *process, const Kernel *kernel, size_t site, Embedding *gradient)
{
    double *sensitivity = process->row;
    memcpy(sensitivity, process->weight, process->embedding.stride * sizeof *sensitivity);
    sensitivity[site] *= 2;
    kernel_row_gradient(kernel, &process->embedding, site, sensitivity, process->embedding.rows, gradient,
                        process->work);
}
