/* Vector code without -march=native or -ffast-math: a hot function is compiled once for each generation
 * of x86-64, and the loader picks the best that the CPU runs. */
#pragma once

#include <math.h>

/* The loader resolves clones before ThreadSanitizer has started, which crashes it. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTOR_CLONES __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))

/* glibc has vector forms of these in libmvec, but declares them only under -ffast-math. */
#pragma omp declare simd notinbranch
double exp(double);
#pragma omp declare simd notinbranch
double log(double);
#pragma omp declare simd notinbranch
double pow(double, double);
#pragma omp declare simd notinbranch
float expf(float);
#pragma omp declare simd notinbranch
float tanhf(float);
#else
#define VECTOR_CLONES
#endif

/* For the helpers of a cloned function, which must be compiled into each clone. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* For a short loop of constant length, whose values are to stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")
// NOLINTBEGIN(bugprone-macro-parentheses): names of variables and types take none
#define EACH_VECTOR(i, rows, j, vectors)                                                                     \
    UNROLLED for (size_t i = 0; i < (rows); i++) UNROLLED for (size_t j = 0; j < (vectors); j++)
/* A vector of so many numbers, at any address of one. It is slow if it is wider than the CPU's. */
#define VECTOR_OF(type, count)                                                                               \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(sizeof(type)), may_alias))
// NOLINTEND(bugprone-macro-parentheses)
