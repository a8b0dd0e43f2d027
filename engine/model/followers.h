/* Inputs that follow speed and load, as an engine's own control makes spark and cams do. Hulls would admit
 * a high load with the spark advance of another speed, so each gets a band of the values measured nearby. */
#pragma once

#include "engine/model/measured.h"

typedef struct {
    size_t count;
    size_t input[MAX_INPUTS];
    struct Band *bands; /* [follower][cell of a lattice over speed and load] */
} Followers;

/* Warns of those that it finds. Fails only for lack of memory. */
bool followers_find(Followers *followers, const Measured *measured, Arena *arena, Notes *notes);
/* How far a point lies beyond the bands. Both are in shares of the inputs' measured ranges. */
double followers_excess(const Followers *followers, const Domain *domain, const double *unit);
void followers_archive(Followers *followers, size_t inputs, Archive *archive);
