/* A request to train. The route reads it to refuse what is wrong, and the job reads it again to do it. */
#pragma once

#include "engine/model/training.h"
#include "schema/subset.h"

/* Starts zeroed. It borrows from its JSON and from its data sets. */
typedef struct {
    Fields fields;
    const char *dataset_id, *other_id; /* the second is that of the validation, or NULL */
    const char *prior_id;              /* or NULL */
    const Dataset *dataset, *other;
    const Model *prior;

    Training training; /* of the first target */
    size_t responses;
    Training *each; /* [response]: the same, but for the target */
    int64_t seed;
    GStrv inputs, targets, columns;
    bool *excluded; /* [row], or NULL */
    Subset subset, other_subset;
    RowSet kept;
} TrainingRequest;

/* Reads the ids of the data sets and of the prior. The caller finds those, and then has the rest read. */
bool training_request_begin(TrainingRequest *request, json_t *body, Fault *fault);
bool training_request_finish(TrainingRequest *request);
void training_request_clear(TrainingRequest *request);
