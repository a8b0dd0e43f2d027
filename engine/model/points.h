/* For estimators that work with a model's method itself, and not only with its predictions. */
#pragma once

#include "engine/model/model.h"

const void *model_state(const Model *model);
/* Whether the method was given Samples with `is_fuel`. */
bool model_is_fuel(const Model *model);
/* A query's rows, as the method sees them. A negative load counts as none. Fails only when `arena` does. */
bool model_points(const Model *model, const Query *query, Arena *arena, Points *points);
