/* The partially shared network of Lou et al. (ACS Omega, 2021); docs/network-paper.md describes it. */
#pragma once

#include "estimators/levels.h"
#include "estimators/network/mlp.h"

typedef struct {
    Mlp plain;        /* the first stage */
    size_t condition; /* the input whose value picks the head */
    bool blend;
    size_t heads;
    double level[MAX_LEVELS]; /* head i serves the interval from level[i] to level[i + 1] */
    /* Whole networks, each with its own copy of the shared layer. */
    Network head[MAX_LEVELS - 1];
} Psnn;

typedef enum { SAMPLING_GAUSSIAN, SAMPLING_BOUNDS } Sampling;

/* About as many as a head gets, where the levels have enough. */
enum { HEAD_SAMPLES = 500 };

/* How many samples a head learns from at each level. `sigma` is in steps between levels. */
void sampling_counts(const Levels *levels, size_t head, Sampling sampling, double sigma,
                     size_t counts[MAX_LEVELS]);

extern const Method psnn_method;
