/* How much each input matters to a model, whatever its method. */
#pragma once

#include "engine/model/model.h"

/* Each input's share of the variation of the first response over some measured rows. The shares add up to 1,
 * or are all 0 if the response is constant. */
bool relevance_find(const Model *model, const Measurements *data, const RowSet *rows,
                    double share[MAX_INPUTS], const Context *context, Fault *fault);
