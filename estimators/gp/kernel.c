#include "estimators/gp/kernel.h"

#include "base/vector.h"

#include <string.h>

/* Noise has an amplitude and no position. */
static size_t embedding_length(const Kernel *kernel, const Embedding *embedding)
{
    return (kernel->count * (1 + embedding->inputs) + 1) * embedding->stride;
}

Embedding embedding_new(const Kernel *kernel, const FeatureMatrix *features, Arena *arena)
{
    Embedding embedding = {features->rows, features->stride, features->basis->inputs, NULL};
    embedding.values = ARENA_NEW(arena, double, embedding_length(kernel, &embedding));
    return embedding;
}

void embedding_clear(const Kernel *kernel, Embedding *embedding)
{
    memset(embedding->values, 0, embedding_length(kernel, embedding) * sizeof(double));
}

VECTOR_CLONES void kernel_embed(const Kernel *kernel, const FeatureMatrix *features, Embedding *embedding)
{
    size_t stride = features->stride;
    embedding_clear(kernel, embedding);
    for (size_t v = 0; v <= kernel->count; v++) {
        double *amplitude = embedded_amplitude(embedding, v);
        for (size_t feature = FEATURE_ONE; feature < features->basis->features; feature++) {
            double coefficient = kernel->component[v].coefficient[feature];
            int axis = features->basis->axis[feature];
            if (coefficient == 0 || (axis != NO_INPUT && v == kernel->count))
                continue;
            double *sum = axis == NO_INPUT ? amplitude : embedded_axis(embedding, v, axis);
            const double *column = feature_column(features, feature);
#pragma omp simd
            for (size_t i = 0; i < stride; i++)
                sum[i] += coefficient * column[i];
        }
#pragma omp simd
        for (size_t i = 0; i < stride; i++)
            amplitude[i] = exp(amplitude[i]);
    }
}

/* Each distance, or where it is Euclidean, its square. */
ALWAYS_INLINE void measure(Correlation correlation, size_t v, const Embedding *from, size_t point,
                           const Embedding *to, size_t count, double *distance)
{
    for (size_t input = 0; input < from->inputs; input++) {
        const double here = embedded_axis(from, v, input)[point], *there = embedded_axis(to, v, input);
#pragma omp simd
        for (size_t j = 0; j < count; j++) {
            double step = here - there[j];
            distance[j] =
                (input ? distance[j] : 0) + (correlation == EXPONENTIAL_L1 ? fabs(step) : step * step);
        }
    }
}

typedef struct {
    double value, decline; /* ρ, and −ρ′(r) / r; for EXPONENTIAL_L1, −ρ′(r) */
} Rho;

/* With s the inverse scale and w = 1 / (1 + r/k), the mean of sⁱ exp(−s r) is w^(k+i) k(k+1)…(k+i−1) / kⁱ. */
ALWAYS_INLINE Rho correlate(Correlation correlation, double measured)
{
    const double k = correlation == MATERN_32_MULTISCALE ? 1 : 8, second = (k + 1) / k,
                 third = second * (k + 2) / k;
    double r = correlation == RATIONAL_QUADRATIC ? measured / 2
               : correlation == EXPONENTIAL_L1   ? measured
                                                 : sqrt(measured);
    double w = k / (k + r), square = w * w, wk = k == 1 ? w : (square * square) * (square * square),
           rw = r * w;
    if (correlation == EXPONENTIAL_L1 || correlation == RATIONAL_QUADRATIC)
        return (Rho){wk, wk * w};
    if (correlation == MATERN_52)
        return (Rho){wk * (1 + rw * (1 + second / 3 * rw)), wk * square * (second / 3 + third / 3 * rw)};
    return (Rho){wk * (1 + rw), wk * square * second};
}

/* Compiles a loop once for each correlation, so that none branches. */
#define FOR_CORRELATION(correlation, function, ...)                                                          \
    ((correlation) == MATERN_52              ? function(MATERN_52, __VA_ARGS__)                              \
     : (correlation) == RATIONAL_QUADRATIC   ? function(RATIONAL_QUADRATIC, __VA_ARGS__)                     \
     : (correlation) == MATERN_32            ? function(MATERN_32, __VA_ARGS__)                              \
     : (correlation) == MATERN_32_MULTISCALE ? function(MATERN_32_MULTISCALE, __VA_ARGS__)                   \
                                             : function(EXPONENTIAL_L1, __VA_ARGS__))

ALWAYS_INLINE void add_component(Correlation correlation, size_t v, const Embedding *from, size_t point,
                                 const Embedding *to, size_t count, double *row, double *distance)
{
    const double here = embedded_amplitude(from, v)[point], *there = embedded_amplitude(to, v);
    measure(correlation, v, from, point, to, count, distance);
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        row[j] = (v ? row[j] : 0) + here * there[j] * correlate(correlation, distance[j]).value;
}

VECTOR_CLONES void kernel_row(const Kernel *kernel, const Embedding *from, size_t point, const Embedding *to,
                              size_t count, double *row, double *work)
{
    count = padded(count);
    for (size_t v = 0; v < kernel->count; v++)
        FOR_CORRELATION(kernel->component[v].correlation, add_component, v, from, point, to, count, row,
                        work);
}

double kernel_variance(const Kernel *kernel, const FeatureMatrix *features, const Embedding *embedding,
                       size_t point)
{
    double variance = 0;
    for (size_t trend = 0; trend < features->basis->trends; trend++)
        variance += pow(trend_column(features, trend)[point], 2);
    for (size_t v = 0; v < kernel->count; v++)
        variance += pow(embedded_amplitude(embedding, v)[point], 2);
    return variance;
}

double kernel_noise(const Kernel *kernel, const Embedding *embedding, size_t point)
{
    return pow(embedded_amplitude(embedding, kernel->count)[point], 2);
}

ALWAYS_INLINE void add_gradient(Correlation correlation, size_t v, const Embedding *embedding, size_t point,
                                const double *sensitivity, size_t count, Embedding *gradient, double *work)
{
    const double *amplitude = embedded_amplitude(embedding, v), own_amplitude = amplitude[point];
    double *by_amplitude = embedded_amplitude(gradient, v), sum = 0;
    measure(correlation, v, embedding, point, embedding, count, work);
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < count; j++) {
        Rho rho = correlate(correlation, work[j]);
        double weight = sensitivity[j] * own_amplitude * amplitude[j];
        sum += weight * rho.value;
        by_amplitude[j] += weight * rho.value;
        work[j] = weight * rho.decline;
    }
    by_amplitude[point] += sum - sensitivity[point] * own_amplitude * own_amplitude;

    for (size_t input = 0; input < embedding->inputs; input++) {
        const double *axis = embedded_axis(embedding, v, input), here = axis[point];
        double *by_axis = embedded_axis(gradient, v, input);
        sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++) {
            double step = here - axis[j], sign = step > 0 ? 1 : step < 0 ? -1 : 0;
            double push = work[j] * (correlation == EXPONENTIAL_L1 ? sign : step);
            sum += push;
            by_axis[j] += push;
        }
        by_axis[point] -= sum;
    }
}

VECTOR_CLONES void kernel_row_gradient(const Kernel *kernel, const Embedding *embedding, size_t point,
                                       const double *sensitivity, size_t count, Embedding *gradient,
                                       double *work)
{
    for (size_t v = 0; v < kernel->count; v++)
        FOR_CORRELATION(kernel->component[v].correlation, add_gradient, v, embedding, point, sensitivity,
                        padded(count), gradient, work);
    embedded_amplitude(gradient, kernel->count)[point] +=
        sensitivity[point] * kernel_noise(kernel, embedding, point);
}

void kernel_archive(Kernel *kernel, const Basis *basis, Archive *archive)
{
    archive_count(archive, &kernel->count, 1, MAX_COMPONENTS);
    for (size_t v = 0; v <= kernel->count; v++) {
        KernelComponent *component = &kernel->component[v];
        size_t correlation = component->correlation;
        archive_count(archive, &correlation, 0, WHITE_NOISE);
        if (archive->loading)
            component->correlation = (Correlation)correlation;
        archive_bytes(archive, component->coefficient, basis->features * sizeof(double));
    }
}
