/* The distinct points that were measured, in inputs scaled to 0..1, each with the mean of its repeats.
 * They are kept in the order of a k-d tree, which finds a point's nearest sites. */
#pragma once

#include "estimators/kdtree.h"

typedef struct {
    KdTree tree;
    double *y, *repeats; /* [site] */
} DataSites;

/* What only a fit needs to know of them. */
typedef struct {
    size_t *site_of;  /* [row] */
    size_t *group_of; /* [site] */
    double scatter;   /* the summed squares of the repeats about their means */
} SiteMembership;

/* Refuses data in which a search would have to look at too many sites. */
bool sites_check(const Samples *samples, const Params *params, Fault *fault);
double sites_search_seconds(size_t sites, size_t inputs, size_t neighbours);
/* Of gathering the sites and searching once from each. */
Cost sites_cost(size_t rows, size_t groups, size_t inputs, size_t neighbours);
/* Past `max_rows`, each group of near-repeats is one site. */
bool sites_gather(DataSites *sites, SiteMembership *membership, const Samples *samples, size_t max_rows,
                  Arena *arena, Arena *scratch, Fault *fault);
void sites_archive(DataSites *sites, size_t inputs, Archive *archive);

/* The scaled inputs of one row. */
void sites_point_of(const Points *points, size_t row, double point[MAX_INPUTS]);
