/* An order of points in which each lies close to the one before. */
#pragma once

#include "estimators/method.h"

/* Goes to and fro through the cells of a grid over the first two inputs that vary. The cells are square if
 * x[input] is divided by scale[input]. NULL without memory. */
const size_t *locality_order(const double *const *x, const double *scale, size_t inputs, size_t rows,
                             Arena *arena);
