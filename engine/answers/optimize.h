/* The inputs that give a model's lowest value, within its measured region and the caller's limits. */
#pragma once

#include "engine/answers/map.h"

enum { MAX_CONSTRAINTS = 8 };

/* A limit on another model, which has no inputs but those of the first. */
typedef struct {
    const Model *model;
    Limit limit;
    double margin; /* how far its prediction must stay from the limit; NaN: by its 95 % interval */
} Constraint;

typedef struct {
    const Model *model;
    size_t constraint_count;
    Constraint constraint[MAX_CONSTRAINTS];
    size_t entries;
    Limits *limits; /* [entry] */
    /* Optional: the entries are the cells of this grid, and differ only in its inputs. */
    const Grid *grid;
    double smoothing; /* of a grid: the weight of a table's curvature against its distance from the optima */
} Optimization;

typedef enum {
    OUTCOME_FOUND,
    OUTCOME_OUTSIDE,     /* no point within the limits is measured, reachable and has a value */
    OUTCOME_CONSTRAINED, /* none of those points meets the constraints */
} Outcome;

typedef struct {
    Outcome outcome;
    double x[MAX_INPUTS];      /* the model's own inputs; meaningless, but finite, unless found */
    bool at_bound[MAX_INPUTS]; /* the input is at a limit, or at the edge of the measured region */
} Optimum;

/* A rough estimate for one core. */
double optimize_seconds(const Optimization *problem);
/* Fills in an optimum for each entry. The same problem always gives the same answer. */
bool optimize_entries(const Optimization *problem, Optimum *optima, const Context *context, Fault *fault);
/* The optima as points. The caller checks the arena. */
Query optima_query(const Optimization *problem, const Optimum *optima, Arena *arena);
