/* Minimisation in the unit cube, under constraints, by differential evolution. It needs no gradient, so it
 * serves a forest's steps as well as a smooth model, and it follows slanted edges. */
#pragma once

#include "estimators/method.h"

/* The most candidates that are evaluated at once. */
enum { EVOLUTION_BATCH = PREDICT_BLOCK };

typedef struct {
    double unit[MAX_INPUTS];
    double violation; /* of the constraints: 0 if they hold; infinite if the point is not allowed at all */
    double score;     /* what is minimised; of a point that is not allowed, a guide to those that are */
} Candidate;

/* Fills in each candidate's violation and score. `rivals`, unless NULL, has one for each: a candidate that is
 * sure to lose to it may be given an infinite violation, which spares the rest of its evaluation. */
typedef bool Evaluate(void *argument, Candidate *candidates, const Candidate *rivals, size_t count,
                      Fault *fault);

typedef struct {
    size_t dimensions;
    size_t samples;   /* allowed points, spread evenly over the cube, whose best are the first generation */
    double tolerance; /* it ends once half the population is within this share of the best score */
    const Candidate *start; /* optional: an evaluated point to join them */
    Evaluate *evaluate;
    void *argument;
} Evolution;

/* An estimate of how many points are evaluated. */
double evolution_evaluations(size_t dimensions, size_t samples);
/* The same problem always gives the same answer. */
bool evolution_minimize(const Evolution *problem, Candidate *best, Fault *fault);
