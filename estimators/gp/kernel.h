/* Covariance functions. Between points p and q,
 *
 *     k(p, q) = trends(p) · trends(q) + Σ amplitude(p) amplitude(q) ρ(position(p) − position(q))
 *
 * summed over the components. An amplitude is the exponential of a linear function of the features, and the
 * position on each axis is a positive mix of that axis's features. So a surface can be rough in one part and
 * smooth in another, or change quickly at one end of an input. */
#pragma once

#include "estimators/gp/basis.h"

/* ρ, of the distance r. Most are Matérn correlations of s r, averaged over an uncertain inverse scale s with
 * a gamma distribution of mean 1 and shape k. That leaves a rational function, which needs no exponential.
 * Stored models name these by number, so none may ever change: another k is another correlation. */
typedef enum {
    RATIONAL_QUADRATIC, /* exp(−r²/2), with k = 8 and s scaling r²: on a long scale, nearly a polynomial */
    MATERN_52,          /* Matérn 5/2: (1 + r + r²/3) exp(−r), with k = 8 */
    MATERN_32,          /* Matérn 3/2: (1 + r) exp(−r), with k = 8 */
    MATERN_32_MULTISCALE, /* the same with k = 1, which has detail at all scales: (1 + 2r) / (1 + r)² */
    EXPONENTIAL_L1,       /* exp(−r), with k = 8 and r summed over the axes: steps that run along an axis */
    WHITE_NOISE           /* noise */
} Correlation;

enum { MAX_COMPONENTS = 2 };

typedef struct {
    Correlation correlation;
    double coefficient[MAX_FEATURES]; /* [feature] */
} KernelComponent;

typedef struct {
    size_t count;                                  /* without the noise */
    KernelComponent component[MAX_COMPONENTS + 1]; /* the noise comes last */
} Kernel;

/* Points as a kernel's components see them; or the derivatives of something by those numbers. */
typedef struct {
    size_t rows, stride, inputs;
    double *values; /* [component][amplitude, then each axis][stride] */
} Embedding;

static inline double *embedded_amplitude(const Embedding *embedding, size_t component)
{
    return embedding->values + component * (1 + embedding->inputs) * embedding->stride;
}

static inline double *embedded_axis(const Embedding *embedding, size_t component, size_t input)
{
    return embedded_amplitude(embedding, component) + (1 + input) * embedding->stride;
}

/* All zero; `values` is NULL if the arena fails. */
Embedding embedding_new(const Kernel *kernel, const FeatureMatrix *features, Arena *arena);
void embedding_clear(const Kernel *kernel, Embedding *embedding);
void kernel_embed(const Kernel *kernel, const FeatureMatrix *features, Embedding *embedding);

/* The components' covariance of `from`'s one point with the first `count` points of `to`. `row` and `work`
 * have room for padded(count). */
void kernel_row(const Kernel *kernel, const Embedding *from, size_t point, const Embedding *to, size_t count,
                double *row, double *work);
/* k(p, p), without noise. */
double kernel_variance(const Kernel *kernel, const FeatureMatrix *features, const Embedding *embedding,
                       size_t point);
double kernel_noise(const Kernel *kernel, const Embedding *embedding, size_t point);

/* Adds to `gradient` the derivatives of Σ sensitivity[j] k(point, j) + ½ sensitivity[point] k(point, point),
 * over the other j < count and with noise, by each logarithmic amplitude and each position. `count` exceeds
 * `point`. `sensitivity` is zero from there up to padded(count), and `work` has room for that. */
void kernel_row_gradient(const Kernel *kernel, const Embedding *embedding, size_t point,
                         const double *sensitivity, size_t count, Embedding *gradient, double *work);

void kernel_archive(Kernel *kernel, const Basis *basis, Archive *archive);
