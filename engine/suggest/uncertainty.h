/* A model's posterior variance at some points, and how a measurement at one would change that. For a method
 * that knows its errors' covariance, its uncertainty is their deviation. For any other it is the distance to
 * the nearest measurement, so that suggestions fill the gaps. */
#pragma once

#include "engine/model/model.h"

typedef struct {
    size_t count;
    bool is_distance;
    double *weight; /* [place]: how much its uncertainty matters */
    double *square; /* [place]: of its uncertainty */
    double *noise;  /* [place]: the variance of a measurement there */
    double *pair;   /* [place][place]: covariances, or squared distances */
} Uncertainty;

/* Takes over `weight`, and makes it relative where errors are judged in proportion. */
bool uncertainty_init(Uncertainty *uncertainty, const Model *model, const Query *points, double *weight,
                      Arena *arena, Fault *fault);
/* The weighted sum of all uncertainty. */
double uncertainty_total(const Uncertainty *uncertainty);
/* What that sum would be after a measurement at one place. */
double uncertainty_after(const Uncertainty *uncertainty, size_t point);
/* Whether the model errs at two places nearly alike, so that to measure both is a repeat. */
bool uncertainty_is_shared(const Uncertainty *uncertainty, size_t a, size_t b);
void uncertainty_measure(Uncertainty *uncertainty, size_t point);
