/* A search for the lowest prediction finds a model's errors as surely as the engine's best point. So a point
 * competes by its prediction plus a penalty, which is 0 wherever the data support that prediction. */
#pragma once

#include "engine/answers/uncertainty.h"
#include "estimators/kdtree.h"

typedef struct {
    Output output;
    KdTree tree;      /* of the measurements that have a value, with each input's range scaled to 1 */
    double *measured; /* [row of the tree] */
    double scale[MAX_INPUTS];
    double mean_load, spread;
} Support;

bool support_init(Support *support, Output output, Arena *arena, Fault *fault);
/* For at most PREDICT_BLOCK points. No penalty is negative. */
bool support_penalties(const Support *support, const Query *at, double *penalty, Fault *fault);
