#include "estimators/gp/kernel.h"

#include "base/vector.h"

#include <string.h>

int feature_axis(size_t feature)
{
    if (feature < FIRST_INPUT_FEATURE || (feature - FIRST_INPUT_FEATURE) % INPUT_FEATURES >= STRETCHES)
        return NO_INPUT;
    return (int)((feature - FIRST_INPUT_FEATURE) / INPUT_FEATURES);
}

/* Noise has a size and no position. */
static size_t embedding_length(const Kernel *kernel, const Embedding *embedding)
{
    return (kernel->count * (1 + embedding->inputs) + 1) * embedding->stride;
}

Embedding embedding_new(const Kernel *kernel, const Features *features, Arena *arena)
{
    Embedding embedding = {features->places, features->stride, features->inputs, NULL};
    embedding.values = ARENA_NEW(arena, double, embedding_length(kernel, &embedding));
    return embedding;
}

void embedding_clear(const Kernel *kernel, Embedding *embedding)
{
    memset(embedding->values, 0, embedding_length(kernel, embedding) * sizeof(double));
}

VECTOR_CLONES void kernel_embed(const Kernel *kernel, const Features *features, Embedding *embedding)
{
    size_t stride = features->stride;
    embedding_clear(kernel, embedding);
    for (size_t v = 0; v <= kernel->count; v++) {
        double *size = embedded_size(embedding, v);
        for (size_t feature = FEATURE_ONE; feature < input_feature(features->inputs, ALONG); feature++) {
            double coefficient = kernel->variation[v].coefficient[feature];
            int axis = feature_axis(feature);
            if (coefficient == 0 || (axis != NO_INPUT && v == kernel->count))
                continue;
            double *sum = axis == NO_INPUT ? size : embedded_axis(embedding, v, axis);
            const double *column = feature_column(features, feature);
#pragma omp simd
            for (size_t i = 0; i < stride; i++)
                sum[i] += coefficient * column[i];
        }
#pragma omp simd
        for (size_t i = 0; i < stride; i++)
            size[i] = exp(size[i]);
    }
}

/* Each distance, or where it is Euclidean, its square. */
ALWAYS_INLINE void measure(Correlation correlation, size_t v, const Embedding *from, size_t place,
                           const Embedding *to, size_t count, double *distance)
{
    for (size_t input = 0; input < from->inputs; input++) {
        const double here = embedded_axis(from, v, input)[place], *there = embedded_axis(to, v, input);
#pragma omp simd
        for (size_t j = 0; j < count; j++) {
            double step = here - there[j];
            distance[j] = (input ? distance[j] : 0) + (correlation == CREASED ? fabs(step) : step * step);
        }
    }
}

typedef struct {
    double value, decline; /* ρ, and −ρ′(r) / r; for CREASED, −ρ′(r) */
} Rho;

/* With s the inverse scale and w = 1 / (1 + r/k), the mean of sⁱ exp(−s r) is w^(k+i) k(k+1)…(k+i−1) / kⁱ. */
ALWAYS_INLINE Rho correlate(Correlation correlation, double measured)
{
    const double k = correlation == LASTING ? 1 : 8, second = (k + 1) / k, third = second * (k + 2) / k;
    double r = correlation == ANALYTIC ? measured / 2 : correlation == CREASED ? measured : sqrt(measured);
    double w = k / (k + r), square = w * w, wk = k == 1 ? w : (square * square) * (square * square),
           rw = r * w;
    if (correlation == CREASED || correlation == ANALYTIC)
        return (Rho){wk, wk * w};
    if (correlation == SMOOTH)
        return (Rho){wk * (1 + rw * (1 + second / 3 * rw)), wk * square * (second / 3 + third / 3 * rw)};
    return (Rho){wk * (1 + rw), wk * square * second};
}

/* Compiles a loop once for each correlation, so that none branches. */
#define FOR_CORRELATION(correlation, function, ...)                                                          \
    ((correlation) == SMOOTH     ? function(SMOOTH, __VA_ARGS__)                                             \
     : (correlation) == ANALYTIC ? function(ANALYTIC, __VA_ARGS__)                                           \
     : (correlation) == SUPPLE   ? function(SUPPLE, __VA_ARGS__)                                             \
     : (correlation) == LASTING  ? function(LASTING, __VA_ARGS__)                                            \
                                 : function(CREASED, __VA_ARGS__))

ALWAYS_INLINE void add_variation(Correlation correlation, size_t v, const Embedding *from, size_t place,
                                 const Embedding *to, size_t count, double *row, double *distance)
{
    const double here = embedded_size(from, v)[place], *there = embedded_size(to, v);
    measure(correlation, v, from, place, to, count, distance);
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        row[j] += here * there[j] * correlate(correlation, distance[j]).value;
}

VECTOR_CLONES void kernel_row(const Kernel *kernel, const Embedding *from, size_t place, const Embedding *to,
                              size_t count, double *row, double *work)
{
    count = padded(count);
    memset(row, 0, count * sizeof *row);
    for (size_t v = 0; v < kernel->count; v++)
        FOR_CORRELATION(kernel->variation[v].correlation, add_variation, v, from, place, to, count, row,
                        work);
}

double kernel_variance(const Kernel *kernel, const Features *features, const Embedding *embedding,
                       size_t place)
{
    double variance = 0;
    for (size_t trend = 0; trend < features->trends; trend++)
        variance += pow(trend_column(features, trend)[place], 2);
    for (size_t v = 0; v < kernel->count; v++)
        variance += pow(embedded_size(embedding, v)[place], 2);
    return variance;
}

double kernel_noise(const Kernel *kernel, const Embedding *embedding, size_t place)
{
    return pow(embedded_size(embedding, kernel->count)[place], 2);
}

ALWAYS_INLINE void add_gradient(Correlation correlation, size_t v, const Embedding *embedding, size_t place,
                                const double *pull, Embedding *gradient, double *work)
{
    size_t count = padded(place + 1);
    const double *size = embedded_size(embedding, v), own_size = size[place];
    double *by_size = embedded_size(gradient, v), sum = 0;
    measure(correlation, v, embedding, place, embedding, count, work);
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < count; j++) {
        Rho rho = correlate(correlation, work[j]);
        double weight = pull[j] * own_size * size[j];
        sum += weight * rho.value;
        by_size[j] += weight * rho.value;
        work[j] = weight * rho.decline;
    }
    by_size[place] += sum - pull[place] * own_size * own_size;

    for (size_t input = 0; input < embedding->inputs; input++) {
        const double *axis = embedded_axis(embedding, v, input), here = axis[place];
        double *by_axis = embedded_axis(gradient, v, input);
        sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++) {
            double step = here - axis[j], sign = step > 0 ? 1 : step < 0 ? -1 : 0;
            double push = work[j] * (correlation == CREASED ? sign : step);
            sum += push;
            by_axis[j] += push;
        }
        by_axis[place] -= sum;
    }
}

VECTOR_CLONES void kernel_row_gradient(const Kernel *kernel, const Embedding *embedding, size_t place,
                                       const double *pull, Embedding *gradient, double *work)
{
    for (size_t v = 0; v < kernel->count; v++)
        FOR_CORRELATION(kernel->variation[v].correlation, add_gradient, v, embedding, place, pull, gradient,
                        work);
    embedded_size(gradient, kernel->count)[place] += pull[place] * kernel_noise(kernel, embedding, place);
}

void kernel_archive(Kernel *kernel, size_t inputs, Archive *archive)
{
    archive_count(archive, &kernel->count, 1, MAX_VARIATIONS);
    for (size_t v = 0; v <= kernel->count; v++) {
        Variation *variation = &kernel->variation[v];
        size_t correlation = variation->correlation;
        archive_count(archive, &correlation, 0, UNRELATED);
        if (archive->loading)
            variation->correlation = (Correlation)correlation;
        archive_bytes(archive, variation->coefficient, input_feature(inputs, ALONG) * sizeof(double));
    }
}
