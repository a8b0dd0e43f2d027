/* The job that trains a model. */
#pragma once

#include "schema/training.h"
#include "server/store/cache.h"

/* A request, with the stored things that it names. Starts zeroed. */
typedef struct {
    TrainingRequest request;
    Cached *dataset, *other, *prior;
    json_t *labels;
} TrainingOrder;

bool training_order_read(TrainingOrder *order, json_t *body, Cache *cache, Fault *fault);
void training_order_clear(TrainingOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrainingOrder, training_order_clear)
