/* An optimisation: what is asked, and what is found. */
#pragma once

#include "engine/answers/map.h"
#include "engine/answers/uncertainty.h"

/* Of each kind: at every entry, and on totals. A trade-off adds one. */
enum { MAX_STATED_CONSTRAINTS = 8, MAX_CONSTRAINTS = 2 * MAX_STATED_CONSTRAINTS + 1 };

/* Its model has no inputs but those of the objective's. */
typedef struct {
    Output output;
    Limit limit;
    double margin; /* how far the prediction must stay from the limit; NaN: by its 95 % interval */
    bool is_total; /* it limits the mean over the modes, not each entry */
} Constraint;

/* A cycle's modes, each of which has a fixed power. They are the entries, unless they have places on a grid,
 * where their settings are looked up in its tables. */
typedef struct {
    size_t count;   /* 0 if there is no cycle */
    double *weight; /* by time */
    double *x, *y;  /* or NULL */
} Modes;

typedef struct {
    Output objective;
    size_t constraint_count;
    Constraint constraint[MAX_CONSTRAINTS]; /* those on totals last */
    size_t entries;
    Limits *limits; /* [entry] */
    /* Optional: the entries are the cells of this grid, and differ only in its inputs. */
    const Grid *grid;
    double smoothing; /* of a grid: the weight of a table's curvature against its distance from the optima */
    Modes modes;
    /* 0, or the optima on the front between the objective and the last constraint, which is an open total. */
    size_t front;
} Optimization;

typedef enum {
    OUTCOME_FOUND,
    OUTCOME_OUTSIDE,     /* no point within the limits is measured, reachable and has a value */
    OUTCOME_CONSTRAINED, /* none of those points meets the constraints; this one comes nearest */
} Outcome;

typedef struct {
    Outcome outcome;
    double x[MAX_INPUTS];           /* the model's own inputs; meaningless, but finite, if outside */
    bool at_bound[MAX_INPUTS];      /* the input is at a limit, or at the edge of the measured region */
    double score;                   /* the objective, with its penalty for a lack of support */
    double value[MAX_CONSTRAINTS];  /* of each constraint's response */
    double excess[MAX_CONSTRAINTS]; /* by how much each is missed, with its margin; NaN without data */
} Optimum;

/* How a total stands to its limit. */
typedef struct {
    double value; /* NaN if a mode has no allowed point */
    double margin;
    double excess; /* 0 if the limit is met by the margin */
} TotalCheck;

typedef struct {
    Optimum *optima;                   /* [entry] */
    TotalCheck total[MAX_CONSTRAINTS]; /* [constraint] */
} Calibration;
