#include "estimators/least_squares.h"

#include <assert.h>
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum {
    PANEL = 8,        /* columns that LAPACK reflects at once; most problems have few more */
    BLOCK_ROWS = 256, /* a block of a few terms stays in the first-level cache */
};

/* The share of a term that the earlier ones leave unexplained, below which it is only rounding. */
static const double DEPENDENT = 1e-9;

bool least_squares_begin(LeastSquares *problem, size_t terms, Arena *arena)
{
    size_t columns = terms + 1;
    *problem = (LeastSquares){.terms = terms,
                              .r = arena_zeroed(arena, columns * columns, sizeof(double)),
                              .reflectors = arena_unset(arena, columns * PANEL, sizeof(double)),
                              .work = arena_unset(arena, columns * PANEL, sizeof(double))};
    return !arena->failed;
}

void least_squares_add(LeastSquares *problem, double *block, size_t rows)
{
    assert(rows > 0);
    int columns = (int)problem->terms + 1, panel = columns < PANEL ? columns : PANEL;
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)rows, columns, 0, panel, problem->r, columns, block, (int)rows,
                        problem->reflectors, panel, problem->work);
}

/* Givens rotations close the gap that each term left out makes in the triangle. */
size_t least_squares_solve(LeastSquares *problem, bool *left_out, double *coefficient)
{
    double *r = problem->r;
    int terms = (int)problem->terms, columns = terms + 1, kept = 0;
    for (int term = 0; term < terms; term++) {
        double *column = r + term * columns;
        double own = cblas_dnrm2(term + 1 - kept, column + kept, 1);
        left_out[term] |= own <= DEPENDENT * cblas_dnrm2(term + 1, column, 1);
        if (left_out[term])
            continue;
        for (int row = kept + 1; row <= term; row++) {
            double length = hypot(column[kept], column[row]);
            if (length > 0)
                cblas_drot(columns - term, column + kept, columns, column + row, columns,
                           column[kept] / length, column[row] / length);
        }
        kept++;
    }
    double *y = r + terms * columns;
    problem->residual_squares = cblas_ddot(columns - kept, y + kept, 1, y + kept, 1);
    for (int term = terms - 1, row = kept; term >= 0; term--) {
        coefficient[term] = 0;
        if (left_out[term])
            continue;
        row--;
        coefficient[term] = y[row] / r[term * columns + row];
        cblas_daxpy(row, -coefficient[term], r + term * columns, 1, y, 1);
    }
    return kept;
}

double least_squares_fit(const double *const *x, size_t terms, const double *y, const double *weight,
                         size_t rows, double *coefficient)
{
    SCRATCH(scratch);
    LeastSquares problem;
    double *block = ARENA_UNSET(&scratch, double, (terms + 1) * BLOCK_ROWS);
    bool *left_out = ARENA_NEW(&scratch, bool, terms);
    if (!least_squares_begin(&problem, terms, &scratch))
        return NAN;
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        size_t count = rows - first < BLOCK_ROWS ? rows - first : BLOCK_ROWS;
        for (size_t row = 0; row < count; row++) {
            double scale = weight ? sqrt(weight[first + row]) : 1;
            for (size_t term = 0; term < terms; term++)
                block[term * count + row] = x[term] ? scale * x[term][first + row] : scale;
            block[terms * count + row] = scale * y[first + row];
        }
        least_squares_add(&problem, block, count);
    }
    least_squares_solve(&problem, left_out, coefficient);
    return problem.residual_squares;
}

StraightLine least_squares_line(const double *x, const double *y, size_t rows)
{
    assert(rows > 0);
    double mean_x = 0, mean_y = 0, xy = 0, xx = 0;
    bool varies = false;
    for (size_t row = 0; row < rows; row++) {
        mean_x += x[row] / (double)rows;
        mean_y += y[row] / (double)rows;
        varies |= x[row] != x[0];
    }
    for (size_t row = 0; row < rows; row++) {
        xy += (x[row] - mean_x) * (y[row] - y[0]);
        xx += (x[row] - mean_x) * (x[row] - mean_x);
    }
    double slope = varies ? xy / xx : 0;
    return (StraightLine){mean_y - slope * mean_x, slope};
}
