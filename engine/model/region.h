/* The measured region: each input's range and each pair's convex hull, with a tolerance, so that every
 * measured point is inside. The load is in its linear form. */
#pragma once

#include "engine/model/measured.h"
#include "estimators/hull.h"

typedef struct {
    size_t inputs;
    double min[MAX_INPUTS], max[MAX_INPUTS];
    bool varies[MAX_INPUTS];
    size_t pair_count, edge_count;
    struct InputPair *pairs;
    Edge *edges;
    /* Where each speed has one load, as in a full-load pull, the region is a band around that curve. */
    Curve line;
    double line_reach;
    /* Inputs that follow speed and load, as an engine's own control makes spark and cams do. Hulls would
     * admit a high load with the spark advance of another speed, so each gets a band of the values measured
     * nearby. */
    size_t dependents, dependent[MAX_INPUTS];
    struct ValueBand *bands; /* [dependent input][cell of a lattice over speed and load] */
} Region;

/* Warns where the points lie on a line, and of inputs that follow speed and load. */
bool region_find(Region *region, const Measured *measured, const Context *context, Arena *arena, Notes *notes,
                 Fault *fault);
/* 0 inside. Outside it is positive and, if `summed`, the distances beyond all edges in shares of the ranges.
 */
double region_excess(const Region *region, const Domain *domain, const double *point, bool summed);
void region_archive(Region *region, size_t inputs, Archive *archive);
