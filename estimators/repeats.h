/* The one definition of "the same operating point". */
#pragma once

#include <stddef.h>

/* Numbers the points of x[input][row] in order of first appearance, with one number for all repeats of a
 * point. The values are finite, and a NULL column is ignored. Returns how many there are, or 0 without
 * memory. */
size_t repeats_group(const double *const *x, size_t inputs, size_t rows, size_t *group);
