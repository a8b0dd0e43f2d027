#include "estimators/gp/mixture.h"

#include "estimators/gp/pool.h"

#include <cblas.h>
#include <math.h>

bool mixture_prepare(const Mixture *mixture, Expert *expert, Arena *arena)
{
    const Features *sites = &mixture->sites;
    expert->sites = embedding_new(&expert->kernel, sites, arena);
    if (!expert->sites.values)
        return false;
    kernel_embed(&expert->kernel, sites, &expert->sites);
    for (size_t trend = 0; trend < sites->trends; trend++)
        expert->trend[trend] = cblas_ddot(sites->places, trend_column(sites, trend), 1, expert->weight, 1);
    return true;
}

double mixture_margin(const Mixture *mixture, double variance, double magnitude)
{
    return mixture->frame.scale *
           sqrt(pow(mixture->widening, 2) * variance + pow(NORMAL_95 * magnitude, 2) * mixture->scatter);
}

/* What a mixture makes of some points. */
typedef struct {
    Features features;
    Embedding embedding; /* the first expert's */
    double *mean;        /* [point], in the frame */
    double *link;        /* NULL, or [point][the sites' stride]: L⁻¹ times its covariance with the sites */
} Outlook;

static bool add_expert(const Expert *expert, Outlook *outlook, bool is_first, Arena *scratch)
{
    const Features *features = &outlook->features;
    size_t sites = expert->sites.places, stride = expert->sites.stride;
    Embedding embedding = embedding_new(&expert->kernel, features, scratch);
    double *work = ARENA_UNSET(scratch, double, 2 * stride);
    if (scratch->failed)
        return false;
    kernel_embed(&expert->kernel, features, &embedding);
    for (size_t i = 0; i < features->places; i++) {
        double *row = is_first && outlook->link ? outlook->link + i * stride : work + stride;
        kernel_row(&expert->kernel, &embedding, i, &expert->sites, sites, row, work);
        double mean = cblas_ddot(stride, row, 1, expert->weight, 1);
        for (size_t trend = 0; trend < features->trends; trend++)
            mean += expert->trend[trend] * trend_column(features, trend)[i];
        outlook->mean[i] += expert->share * mean;
    }
    if (is_first)
        outlook->embedding = embedding;
    return true;
}

/* Adds the trends' covariance to `sum`: [a's place][b's place], with rows of `stride`. */
static void add_trends(const Features *a, const Features *b, double *sum, size_t stride)
{
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, a->places, b->places, a->trends, 1,
                trend_column(a, 0), a->stride, trend_column(b, 0), b->stride, 1, sum, stride);
}

static void whiten(const Mixture *mixture, double *link, size_t points)
{
    size_t sites = mixture->sites.places, stride = mixture->sites.stride;
    if (points == 1) /* spares BLAS a copy of the matrix */
        cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, sites, mixture->whitener, stride,
                    link, 1);
    else
        cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, points, sites, 1,
                    mixture->whitener, stride, link, stride);
}

static bool look(const Mixture *mixture, const Points *at, bool linked, Outlook *outlook, Arena *scratch)
{
    size_t stride = mixture->sites.stride;
    outlook->link = linked ? ARENA_UNSET(scratch, double, at->rows *stride) : NULL;
    if (!features_at(&outlook->features, &mixture->frame, at, scratch))
        return false;
    outlook->mean = feature_column(&outlook->features, FEATURE_MEAN);
    for (size_t e = 0; e < mixture->experts; e++)
        if (!add_expert(&mixture->expert[e], outlook, e == 0, scratch))
            return false;
    if (linked) {
        add_trends(&outlook->features, &mixture->sites, outlook->link, stride);
        whiten(mixture, outlook->link, at->rows);
    }
    return true;
}

bool mixture_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    const Mixture *mixture = state;
    const Kernel *kernel = &mixture->expert[0].kernel;
    Outlook outlook;
    if (!look(mixture, at, margin != NULL, &outlook, scratch))
        return false;
    for (size_t i = 0; i < at->rows; i++) {
        mean[i] = mixture->frame.offset + mixture->frame.scale * outlook.mean[i];
        if (!margin)
            continue;
        const double *link = outlook.link + i * mixture->sites.stride;
        double unexplained = kernel_variance(kernel, &outlook.features, &outlook.embedding, i) -
                             cblas_ddot(mixture->sites.places, link, 1, link, 1);
        margin[i] =
            mixture_margin(mixture, fmax(unexplained, 0) + kernel_noise(kernel, &outlook.embedding, i),
                           feature_column(&outlook.features, FEATURE_MAGNITUDE)[i]);
    }
    return true;
}

typedef struct {
    const Mixture *mixture;
    const Points *points;
    double *values;
} Survey;

static bool survey_block(void *argument, size_t block, Fault *fault)
{
    const Survey *survey = argument;
    size_t first = block * PREDICT_BLOCK;
    Points at = *survey->points;
    at.rows = at.rows - first < PREDICT_BLOCK ? at.rows - first : PREDICT_BLOCK;
    for (size_t input = 0; input < at.inputs; input++) {
        at.x[input] += first;
        at.unit[input] += first;
    }
    SCRATCH(scratch);
    return mixture_predict(survey->mixture, &at, survey->values + first, NULL, &scratch) ||
           fault_no_memory(fault);
}

double *mixture_values(const Mixture *mixture, const Points *points, const Context *context, Arena *arena,
                       Fault *fault)
{
    Survey survey = {mixture, points, ARENA_UNSET(arena, double, points->rows)};
    size_t blocks = (points->rows + PREDICT_BLOCK - 1) / PREDICT_BLOCK;
    bool done =
        survey.values ? parallel_for(context, blocks, survey_block, &survey, fault) : fault_no_memory(fault);
    return done ? survey.values : NULL;
}

bool mixture_covariance(const void *state, const Points *a, const Points *b, double *covariance,
                        double *noise, Arena *scratch)
{
    const Mixture *mixture = state;
    const Kernel *kernel = &mixture->expert[0].kernel;
    size_t stride = mixture->sites.stride;
    Outlook from, to;
    double *row = ARENA_UNSET(scratch, double, padded(b->rows));
    double *work = ARENA_UNSET(scratch, double, padded(b->rows));
    if (!look(mixture, a, true, &from, scratch) || !look(mixture, b, true, &to, scratch))
        return false;
    for (size_t i = 0; i < a->rows; i++) {
        kernel_row(kernel, &from.embedding, i, &to.embedding, b->rows, row, work);
        cblas_dcopy(b->rows, row, 1, covariance + i * b->rows, 1);
    }
    add_trends(&from.features, &to.features, covariance, b->rows);
    double unit = pow(mixture->frame.scale * mixture->widening / NORMAL_95, 2);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a->rows, b->rows, mixture->sites.places, -unit,
                from.link, stride, to.link, stride, unit, covariance, b->rows);
    for (size_t j = 0; j < b->rows; j++) {
        double margin = mixture_margin(mixture, kernel_noise(kernel, &to.embedding, j),
                                       feature_column(&to.features, FEATURE_MAGNITUDE)[j]);
        noise[j] = pow(margin / NORMAL_95, 2);
    }
    return true;
}

static void whitener_archive(Mixture *mixture, Archive *archive)
{
    size_t sites = mixture->sites.places, stride = mixture->sites.stride;
    if (archive->loading && archive_require(archive, archive->size / sizeof(double) >= sites * sites / 2))
        mixture->whitener = ARENA_NEW(archive->arena, double, sites *stride);
    if (!archive_require(archive, mixture->whitener != NULL))
        return;
    for (size_t site = 0; site < sites; site++)
        archive_bytes(archive, mixture->whitener + site * stride, (site + 1) * sizeof(double));
}

void mixture_archive(void *state, size_t inputs, Archive *archive)
{
    Mixture *mixture = state;
    frame_archive(&mixture->frame, inputs, archive);
    features_archive(&mixture->sites, &mixture->frame, MAX_SITES, archive);
    archive_count(archive, &mixture->experts, 1, SURFACE_KINDS);
    for (Expert *expert = mixture->expert; expert < mixture->expert + mixture->experts; expert++) {
        kernel_archive(&expert->kernel, inputs, archive);
        ARCHIVE_VALUE(archive, expert->share);
        ARCHIVE_ARRAY(archive, expert->weight, mixture->sites.stride);
        if (archive->loading && !archive->failed)
            archive_require(archive, mixture_prepare(mixture, expert, archive->arena));
    }
    ARCHIVE_VALUE(archive, mixture->widening);
    ARCHIVE_VALUE(archive, mixture->scatter);
    whitener_archive(mixture, archive);
}
