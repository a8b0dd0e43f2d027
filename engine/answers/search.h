/* The searches for the entries' optima, each on its own. */
#pragma once

#include "engine/answers/optimization.h"
#include "engine/answers/support.h"

/* Far below any model's error, and enough to settle a setting to about a thousandth of its range. */
#define FINE_TOLERANCE 5e-6

/* What one entry's next search is for. */
typedef struct {
    bool pending;
    Limit limit[MAX_CONSTRAINTS];  /* on each constraint's prediction, with the margins taken off */
    double price[MAX_CONSTRAINTS]; /* a unit of it adds so much to the objective */
    bool cautious;                 /* a search was won by ignorance, so every point's support is judged */
    bool has_aim;                  /* seek the allowed point that is nearest to `aim`, not the lowest */
    double aim[MAX_INPUTS];
} Goal;

typedef struct {
    const Optimization *problem;
    const Context *context;
    Support support;
    double spread[MAX_CONSTRAINTS]; /* in which excesses are compared */
    Goal *goals;                    /* [entry] */
    Optimum *optima;                /* [entry] */
    double tolerance;               /* of the searches, as a share of the objective */
    bool started;                   /* the optima are found, and later searches start from them */
} Optimizer;

/* Whether an entry is a cycle's mode without load. It does no work, so its BSFC stands for its fuel flow, as
 * if it gave 1 kW, and any other response per kWh is 0 and has no limit there. */
bool entry_idles(const Optimization *problem, size_t entry);
/* An estimate of the points that a round of searches evaluates: the first, or a later one. */
double optimizer_evaluations(const Optimization *problem, bool first);
/* Finds each entry's optimum under its own constraints. */
bool optimizer_start(Optimizer *optimizer, const Optimization *problem, double tolerance,
                     const Context *context, Arena *arena, Fault *fault);
/* Searches again where a goal is pending. An optimum stays unless an allowed point is found. */
bool optimizer_search(Optimizer *optimizer, Fault *fault);
/* Moves a grid's optima to the allowed points that are nearest to its smoothed tables. */
bool optimizer_smooth(Optimizer *optimizer, Fault *fault);

/* The optima as points. The caller checks the arena. */
Query optima_query(const Optimization *problem, const Optimum *optima, Arena *arena);
