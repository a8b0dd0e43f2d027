/* Tuning inverts thousands of small matrices, on which LAPACK spends most of its time copying. A matrix that
 * fits the cache is therefore worked on where it lies, a tile at a time, which is up to three times as fast.
 */
#include "estimators/gp/cholesky.h"

#include "base/vector.h"
#include "estimators/gp/basis.h"

#include <lapacke.h>
#include <string.h>

enum {
    MAX_TILED = 400, /* from here on, LAPACK is as fast */
    TILE_ROWS = 4,   /* of LANES numbers each: eight sums in AVX2's registers, enough to hide their latency */
    QUAD = 4,
    QUADS = LANES / QUAD,
};

typedef VECTOR_OF(double, QUAD) Quad;

size_t cholesky_work_size(size_t count)
{
    return count <= MAX_TILED ? padded(count) * padded(count) : 0;
}

/* tile[i][j] −= Σ left[k][i] right[k][j] */
ALWAYS_INLINE void subtract_products(Quad tile[TILE_ROWS][QUADS], const double *left, const double *right,
                                     size_t depth, size_t stride)
{
    for (size_t k = 0; k < depth * stride; k += stride)
        EACH_VECTOR (i, TILE_ROWS, j, QUADS)
            tile[i][j] -= left[k + i] * ((const Quad *)(right + k))[j];
}

/* Forward substitution, L X = B, for one tile of X, whose column is zero above row `first`. With B = K this
 * gives Lᵀ itself: its tile on the diagonal goes first, and finds the pivots' reciprocals. */
ALWAYS_INLINE void substitute(double *x, const double *upper, size_t top, size_t column, size_t first,
                              size_t stride, double reciprocal[TILE_ROWS], bool on_diagonal)
{
    double *out = x + top * stride + column;
    Quad tile[TILE_ROWS][QUADS];
    EACH_VECTOR (i, TILE_ROWS, j, QUADS)
        tile[i][j] = ((Quad *)(out + i * stride))[j];
    subtract_products(tile, upper + first * stride + top, x + first * stride + column, top - first, stride);
    UNROLLED
    for (size_t row = 0; row < TILE_ROWS; row++) {
        if (on_diagonal)
            reciprocal[row] = 1 / sqrt(top == column ? tile[row][0][row] : tile[row][1][row]);
        EACH_VECTOR (i, TILE_ROWS, j, QUADS) {
            if (i == row)
                ((Quad *)(out + i * stride))[j] = tile[i][j] *= reciprocal[row];
            else if (i > row)
                tile[i][j] -= upper[(top + row) * stride + top + i] * tile[row][j];
        }
    }
}

VECTOR_CLONES static bool invert_factor_by_tiles(double *matrix, size_t count, double *upper)
{
    /* The padding becomes part of the problem, as rows of the identity. */
    size_t size = padded(count);
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (size_t j = 0; j < padded(i + 1); j++)
            upper[j * size + i] = i < count && j <= i ? row[j] : i == j;
        memset(row, 0, padded(i + 1) * sizeof *row);
        row[i] = 1;
    }
    for (size_t top = 0; top < count; top += TILE_ROWS) {
        size_t diagonal = top / LANES * LANES;
        double reciprocal[TILE_ROWS];
        substitute(upper, upper, top, diagonal, 0, size, reciprocal, true);
        if (!isfinite(reciprocal[TILE_ROWS - 1]))
            return false;
        for (size_t column = diagonal + LANES; column < size; column += LANES)
            substitute(upper, upper, top, column, 0, size, reciprocal, false);
        for (size_t column = 0; column <= diagonal; column += LANES)
            substitute(matrix, upper, top, column, column, size, reciprocal, false);
    }
    return true;
}

/* A tile needs only the rows from its own on, and of its own rows the tile on the diagonal, which goes last.
 */
VECTOR_CLONES static void invert_by_tiles(double *matrix, size_t count)
{
    size_t size = padded(count);
    for (size_t top = 0; top < count; top += TILE_ROWS) {
        double *rows = matrix + top * size;
        for (size_t column = 0; column <= top; column += LANES) {
            Quad tile[TILE_ROWS][QUADS] = {0};
            subtract_products(tile, rows + top, rows + column, count - top, size);
            EACH_VECTOR (i, TILE_ROWS, j, QUADS)
                ((Quad *)(rows + i * size + column))[j] = -tile[i][j];
        }
    }
}

/* LAPACK reads our lower triangle by rows as an upper one by columns. */
bool cholesky_invert_factor(double *matrix, size_t count, double *work)
{
    if (count <= MAX_TILED)
        return invert_factor_by_tiles(matrix, count, work);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', count, matrix, padded(count)) == 0 &&
           LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', count, matrix, padded(count)) == 0;
}

void cholesky_invert(double *matrix, size_t count)
{
    if (count <= MAX_TILED)
        invert_by_tiles(matrix, count);
    else
        LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'U', count, matrix, padded(count));
}
