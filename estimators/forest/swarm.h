/* The forest paper's particle swarm, which looks for a function's minimum in a box:
 *
 *     v ← 0.9 v + 2 r₁ (own best − x) + 2 r₂ (swarm's best − x);  x ← x + v
 *
 * with r₁ and r₂ uniform in 0..1. Those constants diverge, so velocities and positions are clamped. */
#pragma once

#include "base/fault.h"

#include <stdint.h>

enum { SWARM_DIMENSIONS = 2, MAX_PARTICLES = 200 };

typedef struct {
    double at[SWARM_DIMENSIONS];
} SwarmPosition;

typedef struct {
    size_t particles, iterations;
    SwarmPosition min, max;
    uint64_t seed;
    /* Scores all the particles, so that it may do so in parallel: at the start and after each iteration. */
    bool (*score)(void *argument, const SwarmPosition *positions, size_t count, double *scores, Fault *fault);
    void *argument;
} Swarm;

typedef struct {
    SwarmPosition position;
    double score;
} ScoredPosition;

/* Of equal scores, the first found wins. */
bool swarm_minimize(const Swarm *swarm, ScoredPosition *best, Fault *fault);
