/* The fitted state of `gp` and `auto`: a weighted mean of Gaussian processes on the same sites. */
#pragma once

#include "base/numeric.h"
#include "estimators/gp/priors.h"

typedef struct {
    Kernel kernel;
    double share;
    double *weight;           /* [the sites' stride] */
    double trend[MAX_TRENDS]; /* the trends' coefficients */
    Embedding sites;
} Expert;

/* The first expert alone gives the variance, since that costs far more than the mean. */
typedef struct {
    Frame frame;
    Features sites;
    size_t experts;
    Expert expert[SURFACE_KINDS];
    double *whitener; /* [site][stride]: the first expert's L⁻¹ */
    double widening;  /* of its deviations, such that 95 % of errors fall within them */
    double scatter;   /* as in a Pool */
} Mixture;

/* Fits the first `kinds` kinds of surface. */
bool mixture_fit(Mixture *mixture, size_t kinds, const Fit *fit, Fault *fault);
/* Embeds the sites for an expert that has its kernel and weights, and derives its trend. */
bool mixture_prepare(const Mixture *mixture, Expert *expert, Arena *arena);
/* The half width of the 95 % interval, in the units of y, from the first expert's variance with noise. */
double mixture_margin(const Mixture *mixture, double variance, double magnitude);
/* Predicts y at any number of points. NULL after a fault. */
double *mixture_values(const Mixture *mixture, const Points *points, const Context *context, Arena *arena,
                       Fault *fault);

/* As in a Method. */
bool mixture_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch);
bool mixture_covariance(const void *state, const Points *a, const Points *b, double *covariance,
                        double *noise, Arena *scratch);
void mixture_archive(void *state, size_t inputs, Archive *archive);
