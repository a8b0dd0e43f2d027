/* How unsure a model is at some places, and how a measurement at one would change that. For a method that
 * knows its errors' covariance, doubt is their deviation. For any other it is the distance to the nearest
 * measurement, so that suggestions fill the gaps. */
#pragma once

#include "engine/suggest/places.h"

typedef struct {
    size_t count;
    bool is_distance;
    double *weight; /* [place]: how much its doubt matters */
    double *square; /* [place]: of its doubt */
    double *noise;  /* [place]: the variance of a measurement there */
    double *pair;   /* [place][place]: covariances, or squared distances */
} Doubt;

/* Takes over `weight`, and makes it relative where errors are judged in proportion. */
bool doubt_init(Doubt *doubt, const Model *model, const Query *places, double *weight, const Query *measured,
                Arena *arena);
/* The weighted sum of all doubt. */
double doubt_total(const Doubt *doubt);
/* What that sum would be after a measurement at one place. */
double doubt_after(const Doubt *doubt, size_t place);
/* Whether the model errs at two places nearly alike, so that to measure both is a repeat. */
bool doubt_is_shared(const Doubt *doubt, size_t a, size_t b);
void doubt_measure(Doubt *doubt, size_t place);
