/* Where one entry's search may go, and how good each place is. */
#pragma once

#include "engine/answers/named.h"
#include "engine/answers/search.h"

/* The most candidates that are judged at once. */
enum { SPACE_BATCH = PREDICT_BLOCK };

typedef struct {
    double unit[MAX_INPUTS]; /* the free inputs, each from 0 to 1 between its limits */
    double violation;        /* of the constraints: 0 if they hold; infinite if the place is not allowed */
    double score;            /* where allowed, the value; outside the region, the distance; else infinite */
} Candidate;

typedef struct {
    const Goal *goal;
    const Domain *domain;
    const Limits *limits;
    InputKind load_form;   /* in which the load is searched */
    Limit box[MAX_INPUTS]; /* [input] */
    size_t free_count, free_input[MAX_INPUTS];
    NamedPoints batch;
} Space;

/* Returns false if the limits leave no room at all. The caller checks the arena. */
bool space_open(Space *space, const Goal *goal, Arena *arena);
/* From a candidate to the model's own inputs, and back to the nearest place within the box. */
void space_place(const Space *space, const Candidate *candidate, double *x);
Candidate space_candidate(const Space *space, const double *x);

/* Tells the allowed candidates from the others, which costs no prediction of a value. */
bool space_admit(Space *space, Candidate *candidates, size_t count, Fault *fault);
/* Completes the candidates that were admitted. `rivals`, if given, has one for each: a candidate whose value
 * already loses to it is dropped, which spares the constraints' predictions. */
bool space_score(Space *space, Candidate *candidates, const Candidate *rivals, size_t count, Fault *fault);
