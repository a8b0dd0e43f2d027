/* Inverts a positive definite matrix K = L Lᵀ in two steps, in place. A matrix has padded(count) rows of that
 * many numbers, of which only the lower triangle of the first `count` rows means anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The numbers that `work` must hold. */
size_t cholesky_work_size(size_t count);
/* From K to L⁻¹. False if K is not positive definite, as by rounding. */
bool cholesky_invert_factor(double *matrix, size_t count, double *work);
/* From L⁻¹ to K⁻¹. */
void cholesky_invert(double *matrix, size_t count);
