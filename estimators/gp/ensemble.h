/* The fitted state of `gp` and `auto`: a weighted mean of Gaussian processes on the same sites. */
#pragma once

#include "base/numeric.h"
#include "estimators/gp/prior.h"

typedef struct {
    Kernel kernel;
    double share;
    double *weight;           /* [the sites' stride] */
    double trend[MAX_TRENDS]; /* the trends' coefficients */
    Embedding sites;
} EnsembleMember;

/* The first member alone gives the variance, since that costs far more than the mean. */
typedef struct {
    Basis basis;
    FeatureMatrix sites;
    size_t members;
    EnsembleMember member[MAX_KERNELS];
    double *whitener; /* [site][stride]: the first member's L⁻¹ */
    double widening;  /* of its deviations, such that 95 % of errors fall within them */
    double scatter;   /* as in a Pooling */
} Ensemble;

/* The ensemble before any measurement: the prior's first kernel, with its most probable hyperparameters. */
bool ensemble_of_prior(Ensemble *ensemble, const Prior *prior, Arena *arena);
/* Embeds the sites for a member that has its kernel and weights, and derives its trend. */
bool ensemble_prepare(const Ensemble *ensemble, EnsembleMember *member, Arena *arena);
/* The half width of the 95 % interval, in the units of y, from the first member's variance with noise. */
double ensemble_margin(const Ensemble *ensemble, double variance, double magnitude);
/* Predicts y at any number of points. NULL after a fault. */
double *ensemble_values(const Ensemble *ensemble, const Points *points, const Context *context, Arena *arena,
                        Fault *fault);

/* As in a Method. */
bool ensemble_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch);
bool ensemble_covariance(const void *state, const Points *a, const Points *b, double *covariance,
                         double *noise, Arena *scratch);
/* The covariance of the error in the first component and the trends alone, if the whole prediction is taken
 * for them. Where the second component is a former model's error, that is the error of the change from it. */
bool ensemble_change_covariance(const Ensemble *ensemble, const Points *a, const Points *b,
                                double *covariance, Arena *scratch);
void ensemble_archive(void *state, size_t inputs, Archive *archive);
