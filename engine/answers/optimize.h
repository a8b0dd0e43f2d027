/* The inputs that give a model's lowest value, within its measured region and the caller's limits. */
#pragma once

#include "engine/answers/map.h"

#include <math.h>

enum { MAX_CONSTRAINTS = 8 };

typedef struct {
    double min, max; /* equal if the quantity is fixed; infinite if it is not limited */
} Limit;

/* Speed and each form of the load have the slot of their InputKind; the model's other inputs follow. */
enum { FIRST_OTHER_SLOT = INPUT_BMEP + 1, LIMIT_SLOTS = FIRST_OTHER_SLOT + MAX_INPUTS };

typedef struct {
    Limit slot[LIMIT_SLOTS];
} Limits;

static inline size_t limit_slot(const Domain *domain, size_t input)
{
    return domain->input[input].kind != INPUT_OTHER ? domain->input[input].kind : FIRST_OTHER_SLOT + input;
}

static inline bool limit_is_fixed(Limit limit)
{
    return limit.min == limit.max;
}

static inline bool limit_is_open(Limit limit)
{
    return limit.min == -INFINITY && limit.max == INFINITY;
}

/* Whether the limits leave an input to be chosen. */
bool limits_leave_free(const Limits *limits, const Domain *domain, size_t input);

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
    const Limits *limits; /* [entry] */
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

/* An estimate of the points that each of the models is asked for. */
double optimize_predictions(const Optimization *problem);
/* Fills in an optimum for each entry. The same problem always gives the same answer. */
bool optimize_entries(const Optimization *problem, Optimum *optima, const Context *context, Fault *fault);
