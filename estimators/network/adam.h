/* Full-batch training of a network by Adam (Kingma and Ba). */
#pragma once

#include "estimators/network/network.h"

typedef struct {
    size_t epochs;
    double rate;
    double first_layer_share; /* of the rate: 1 trains it like the rest, 0 freezes it */
    const char *rate_name;    /* the parameter to blame if training diverges */
} TrainingSchedule;

/* The batch's targets must be standardised. Leaves the network with the weights that had the least training
 * error: at a constant rate Adam's error spikes now and then, and the last epoch may fall on a spike. */
bool network_train(const Network *network, const TrainingBatch *batch, const TrainingSchedule *schedule,
                   const Context *context, Fault *fault);
Cost network_train_cost(const Network *network, size_t rows, size_t epochs);
