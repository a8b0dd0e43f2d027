/* Linear least squares, by a QR factorisation that takes the rows a block at a time, so that memory does not
 * grow with them. A term that the earlier ones explain is left out, with a coefficient of 0: a least-norm
 * solution would spread the fit over such terms, and swing between the points. */
#pragma once

#include "base/arena.h"

typedef struct {
    size_t terms;
    double *r; /* [terms + 1][terms + 1], column-major: the triangle of [design, y] */
    double *reflectors, *work;
    double residual_squares; /* once solved */
} LeastSquares;

/* Returns false without memory. */
bool least_squares_begin(LeastSquares *problem, size_t terms, Arena *arena);
/* Adds `rows` equations, given as block[term][row] with y as one more term. Overwrites the block. */
void least_squares_add(LeastSquares *problem, double *block, size_t rows);
/* Ends the problem, and returns how many terms it kept. `left_out` [term] marks those that the caller does
 * not want, and gains the dependent ones. */
size_t least_squares_solve(LeastSquares *problem, bool *left_out, double *coefficient);

/* All three at once, for y ≈ Σ coefficient[term] × x[term][row]. A NULL x[term] is the constant 1, and NULL
 * weights are equal. Returns the weighted sum of the squared residuals, or NaN without memory. */
double least_squares_fit(const double *const *x, size_t terms, const double *y, const double *weight,
                         size_t rows, double *coefficient);

typedef struct {
    double intercept, slope;
} StraightLine;

/* The closed form for one input, which needs no memory. Level if x does not vary. */
StraightLine least_squares_line(const double *x, const double *y, size_t rows);
