/* What to measure, before the first point or after some: the points that most lower the error of the map. */
#pragma once

#include "engine/plan/space.h"

typedef struct {
    Space space;
    const Model *model; /* of what was measured so far; or NULL */
    const Model *prior; /* without `model`: a former map, or NULL */
    size_t count;
    PointList candidates; /* without rows: anywhere in the space */
    PointList focus;      /* without rows: accuracy matters everywhere */
} PlanRequest;

/* The errors are those to expect of new measurements, as a mean over where accuracy matters. They are NaN
 * where the method does not know its errors, or the response can be zero. */
typedef struct {
    Query points;            /* best first; fewer than asked for if the candidates run out */
    double *gain_pct;        /* [point]: the share of the present uncertainty that it removes */
    double *mape_pct;        /* [point]: once it and those before it are measured */
    double present_mape_pct; /* NaN too if nothing is known of the engine yet */
} Plan;

/* A rough upper estimate of `plan_choose` on one core. */
double plan_seconds(const PlanRequest *request);
/* The same request always gets the same plan. The arena owns it. */
bool plan_choose(const PlanRequest *request, Plan *plan, const Context *context, Arena *arena, Fault *fault);
