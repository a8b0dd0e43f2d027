/* Where a bench may measure, as a set of points that stands for it. */
#pragma once

#include "engine/binding.h"
#include "engine/model/model.h"

/* The limits and the domain's full-load curve set the ends. An end that they leave open is the domain's. */
typedef struct {
    const Domain *domain;
    const Model *measured; /* or NULL: a model of the same inputs, whose region holds where no end is set */
    Limits limits;
} Space;

/* Given points. Each input that is `drawn` gets values from all over its range instead of its own. */
typedef struct {
    Query query;
    bool drawn[MAX_INPUTS];
} PointList;

/* The domain of a relative with another displacement, which reaches the same BMEP. The arena owns its curve.
 */
Domain space_resized(const Domain *domain, double displacement_l, Arena *arena);

/* The range of an input, which for the load is in the form that `limits_box` chooses. An end is NaN if
 * nothing sets it. */
Limit space_range(const Space *space, size_t input);

/* These find up to `max` different points, and perhaps none. The arena owns them. */

/* Round set points all over the space, on steps that are fine enough for a plan of `count`. */
bool space_sample(const Space *space, size_t count, size_t max, Arena *arena, QueryBuffer *points,
                  Fault *fault);

typedef enum {
    KEEP_ALL,       /* but for points under motoring */
    KEEP_IN_LIMITS, /* those that also meet the limits and, in a new engine's plan, its full-load curve */
    KEEP_IN_SPACE,
} Keep;

/* The points of a list, drawn at random if there are more. */
bool space_select(const Space *space, const PointList *list, Keep keep, size_t max, Arena *arena,
                  QueryBuffer *points, Fault *fault);
