/* The linear algebra of one Gaussian process on one set of measured sites. */
#pragma once

#include "estimators/gp/kernel.h"
#include "estimators/metrics.h"

/* A site is a measured point. It may pool many rows. */
typedef struct {
    FeatureMatrix features;
    double *value;   /* [site], less FEATURE_MEAN */
    double *scatter; /* [site]: the variance of that value that the scatter of its rows shows */
    bool *excluded;  /* [site]: it is predicted like any other, but has no say */
} Observations;

/* With K the sites' covariance, noise included, and K = L Lᵀ. */
typedef struct {
    const Observations *sites;
    Embedding embedding;
    double *matrix;    /* [stride][stride], lower triangle: L⁻¹, or after `process_invert` K⁻¹ */
    double *weight;    /* [site]: K⁻¹ value */
    double *precision; /* [site]: the diagonal of K⁻¹ */
    double *row, *work;
} Process;

/* The leave-one-out residual of a site. */
typedef struct {
    double error, variance; /* its value less their prediction, and the variance expected of that */
} LooResidual;

bool observations_subset(Observations *subset, const Observations *all, const size_t *members, size_t count,
                         Arena *arena);

/* For kernels with as many components as this one. `keep` gets the matrix. */
bool process_init(Process *process, const Kernel *kernel, const Observations *sites, Arena *keep,
                  Arena *scratch);
/* Returns minus the log likelihood, but for a constant; infinity if rounding spoils the factorisation. */
double process_solve(Process *process, const Kernel *kernel);

/* These follow a solve. */
LooResidual process_residual(const Process *process, size_t site);
void process_invert(Process *process);
/* Takes a site out of an inverted process. Only the other sites' residuals hold afterwards. */
void process_remove(Process *process, size_t site);
/* Adds the derivatives of the solve's result by the embedding. Inverts. */
void process_gradient(Process *process, const Kernel *kernel, Embedding *gradient);
/* Adds the derivatives of one site's element of K weight, with the weights held. */
void process_site_gradient(Process *process, const Kernel *kernel, size_t site, Embedding *gradient);
