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
    double score[MAX_HYPERPARAMETERS], max[MAX_HYPERPARAMETERS];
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
    double loss; /* as from `tuner_loss` where the last run ended, but for y in its own units */
    size_t patches;
    Patch *patch;
} Tuner;

/* For one of the prior's kernels. Copies the sites. NULL if the arena fails. */
Tuner *tuner_new(const Prior *prior, size_t kernel, const Observations *sites, const Partition *patches,
                 Arena *arena);
/* Minus the log posterior, but for a constant, and its derivatives by the scores. */
bool tuner_loss(Tuner *tuner, const Context *context, double *loss, double *gradient, Fault *fault);
/* The first starts from the present scores. It may find outliers too, and leaves them excluded in its
 * patches. The second is for a further kernel, whose noise stays near the first's. */
bool tuner_run_first(Tuner *tuner, bool finds_outliers, const Context *context, Fault *fault);
bool tuner_run_after(Tuner *tuner, const Tuner *first, const Context *context, Fault *fault);
