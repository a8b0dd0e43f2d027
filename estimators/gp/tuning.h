/* Finds a kernel's most probable hyperparameters. The sites are taken in patches of neighbours, as if those
 * were independent, so the work grows only in proportion to their number. */
#pragma once

#include "estimators/gp/pooling.h"
#include "estimators/gp/prior.h"

enum { MAX_HYPERPARAMETERS = (MAX_COMPONENTS + 1) * MAX_FEATURES };

/* A coefficient of a kernel that tuning may change. */
typedef struct {
    size_t component, feature;
    int axis; /* of that feature */
    Normal prior;
} Hyperparameter;

typedef struct {
    size_t count;
    Hyperparameter at[MAX_HYPERPARAMETERS];
    /* Standard scores: in deviations from the prior's mean. */
    double score[MAX_HYPERPARAMETERS], min[MAX_HYPERPARAMETERS], max[MAX_HYPERPARAMETERS];
    Kernel kernel; /* as the scores make it */
} Hyperparameters;

/* With every score at 0. */
void hyperparameters_init(Hyperparameters *all, const KernelPrior *prior, const Basis *basis);
void hyperparameters_set(Hyperparameters *all, const double *score);

typedef struct {
    const size_t *members; /* [site]: its index among all sites */
    Observations sites;
    Process process;
    Embedding by_embedding;
    double loss, by_score[MAX_HYPERPARAMETERS];
} Patch;

typedef struct {
    const Prior *prior;
    Hyperparameters hyperparameters;
    double loss; /* as from `tuner_loss`, where the last run ended */
    size_t patches;
    Patch *patch;
} Tuner;

/* For one of the prior's kernels. Copies the sites. NULL if the arena fails. */
Tuner *tuner_new(const Prior *prior, size_t kernel, const Observations *sites, const Partition *patches,
                 Arena *arena);
/* Keeps the noise within what is plausible, or else what another kernel found. A smooth surface would
 * otherwise take a real step for noise. */
void tuner_limit_noise(Tuner *tuner, const Kernel *other);
/* Lifts that limit, and returns whether it held the noise back. */
bool tuner_free_noise(Tuner *tuner);
/* Minus the log posterior, but for a constant, and its derivatives by the scores. */
bool tuner_loss(Tuner *tuner, const Context *context, double *loss, double *gradient, Fault *fault);
/* Starts from the present scores. */
bool tuner_run(Tuner *tuner, const Context *context, Fault *fault);
/* The same, but finds the outliers too, and leaves them excluded in its patches. */
bool tuner_run_robustly(Tuner *tuner, const Context *context, Fault *fault);
