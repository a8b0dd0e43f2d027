/* An order for a query's rows in which each lies close to the one before. */
#pragma once

#include "engine/model/model.h"

/* Goes to and fro through the cells of a grid over the first two inputs that vary. NULL without memory. */
const size_t *tour_of(const Domain *domain, const Query *query, Arena *arena);
