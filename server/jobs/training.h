/* A request to train. The route reads it to refuse what is wrong, and the job reads it again to do it. */
#pragma once

#include "engine/model/validation.h"
#include "server/store/cache.h"

/* Starts zeroed. It borrows from the JSON that it was read from. */
typedef struct {
    Training training;
    int64_t seed;
    const char *dataset_id, *other_id; /* the second is that of the validation, or NULL */
    Cached *dataset, *other;
    GStrv inputs;
    bool *excluded; /* [row], or NULL */
    RowSet kept;
} TrainingOrder;

bool training_order_read(TrainingOrder *order, json_t *request, Cache *cache, Fault *fault);
void training_order_clear(TrainingOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrainingOrder, training_order_clear)

/* The numbers, from 1, of the flagged rows. NULL flags none. */
json_t *row_numbers_json(const bool *flagged, size_t rows);
