/* Optimisations and cycles as JSON. */
#pragma once

#include "schema/operations/cycle.h"
#include "schema/operations/optimize.h"

/* Each returns a new body. */
GString *optimize_json(const OptimizeRequest *request, const OptimizeAnswer *answer, const json_t *warnings);
GString *cycle_json(const CycleRequest *request, const CycleAnswer *answer, const json_t *warnings);
