/* How alike two measurements are expected to be at a distance h, in inputs scaled to 0..1:
 *
 *     γ(h) = nugget + sill × (1 − ρ(h / range))
 *
 * The nugget is a measurement's own noise, so repeats may disagree and kriging's system stays regular. */
#pragma once

#include "estimators/classic/sites.h"

/* Of more sites, the likelihood sees clusters, which show both the nugget and the range. */
enum { MAX_FITTED_SITES = 320 };

typedef enum { SPHERICAL, EXPONENTIAL, GAUSSIAN, LINEAR } VariogramShape;

typedef struct {
    size_t shape;
    double range, sill;
    double noise; /* nugget / sill */
} Variogram;

/* The system of some sites, with K = ρ + noise / repeats on the diagonal = L Lᵀ. All arrays are the
 * caller's; the matrix is [site][site] in column-major order, and only its lower triangle counts. */
typedef struct {
    size_t count;
    double *factor;   /* L */
    double *ones;     /* L⁻¹ 1 */
    double *residual; /* L⁻¹ (y − mean) */
    double mean;      /* by generalised least squares */
    double precision; /* 1ᵀ K⁻¹ 1 */
} KrigingSystem;

/* Copies of some of the sites, without a tree. */
bool subset_reserve(DataSites *subset, size_t count, size_t inputs, Arena *arena);
void subset_choose(DataSites *subset, const DataSites *sites, const uint32_t *chosen, size_t count);

bool system_reserve(KrigingSystem *system, size_t count, Arena *arena);
/* Solves it. Where K is not positive definite, raises the variogram's noise until it is. */
void system_solve(KrigingSystem *system, const DataSites *sites, Variogram *variogram);

/* ρ between a point and `count` sites from `first` on. */
void variogram_correlations(const Variogram *variogram, const DataSites *sites, const double *point,
                            size_t first, size_t count, double *out);
/* Finds the range, sill and noise of the greatest restricted likelihood, for the shape that is set. */
bool variogram_fit(Variogram *variogram, const DataSites *sites, const SiteMembership *membership,
                   Fault *fault);
