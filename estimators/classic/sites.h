/* The distinct places that were measured, in inputs scaled to 0..1, each with the mean of its repeats.
 * They are kept in the order of a k-d tree, which finds a point's nearest sites. */
#pragma once

#include "estimators/method.h"

enum { MAX_NEIGHBOURS = 500, MAX_SITES = 1 << 24, LEAF_SITES = 32 };

typedef struct {
    size_t count, inputs;
    double *x[MAX_INPUTS]; /* [input][site] */
    double *y, *repeats;
    /* Node n halves its range of sites on one input; its children are 2n + 1 and 2n + 2. */
    uint8_t *axis;
    double *cut;
} Sites;

/* What only a fit needs to know of them. */
typedef struct {
    size_t *site_of; /* [row] */

    size_t *group_of; /* [site] */
    double scatter;   /* the summed squares of the repeats about their means */
} Origins;

typedef struct {
    size_t count;
    uint32_t site[MAX_NEIGHBOURS]; /* nearest first */
    double squared_distance[MAX_NEIGHBOURS];
} Neighbours;

/* Sites to leave out of a search: those of one group. */
typedef struct {
    const size_t *group_of;
    size_t group;
} Exclusion;

/* Refuses data in which a search would have to look at too many sites. */
bool sites_check(const Samples *samples, const Params *params, Fault *fault);
double sites_search_seconds(size_t sites, size_t inputs, size_t neighbours);
/* Of gathering the sites and searching once from each. */
Cost sites_cost(size_t rows, size_t groups, size_t inputs, size_t neighbours);
/* Past `max_rows`, each group of near-repeats is one site. */
bool sites_gather(Sites *sites, Origins *origins, const Samples *samples, size_t max_rows, Arena *arena,
                  Arena *scratch, Fault *fault);
void sites_archive(Sites *sites, size_t inputs, Archive *archive);

/* A place is the scaled inputs of one of some points, or of a site. */
void sites_place_of(const Points *points, size_t row, double place[MAX_INPUTS]);
void sites_place_at(const Sites *sites, size_t site, double place[MAX_INPUTS]);
/* From a place to `count` sites from `first` on. */
void sites_squared_distances(const Sites *sites, const double *place, size_t first, size_t count,
                             double *out);
/* Finds up to `wanted`. Distances that differ only by rounding tie, so the inputs' units choose nothing.
 * `without` may be NULL. */
void sites_nearest(const Sites *sites, const double *place, size_t wanted, const Exclusion *without,
                   Neighbours *found);

/* A method's value at a place, from all the sites but those excluded. */
typedef double Interpolant(const void *state, const double *place, const Exclusion *without);

void sites_predict(Interpolant *interpolant, const void *state, const Points *at, double *mean);
/* Ends a fit: fills in its HeldOut, if it has one, and reports all its progress. */
bool sites_hold_out(Interpolant *interpolant, const void *state, const Sites *sites, const Origins *origins,
                    const Fit *fit, Fault *fault);
