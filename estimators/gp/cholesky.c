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

/* Lᵀ is kept in strips of LANES columns, each down to the diagonal, so that it is read in order. */
static size_t strip_start(size_t column)
{
    return column * (column + LANES) / 2;
}

size_t cholesky_work_size(size_t count)
{
    return count <= MAX_TILED ? strip_start(padded(count)) : 0;
}

/* tile[i][j] −= Σ left[k][i] right[k][j] */
ALWAYS_INLINE void subtract_products(Quad tile[TILE_ROWS][QUADS], const double *left, size_t left_stride,
                                     const double *right, size_t right_stride, size_t depth)
{
    for (size_t k = 0; k < depth; k++, left += left_stride, right += right_stride)
        EACH_VECTOR (i, TILE_ROWS, j, QUADS)
            tile[i][j] -= left[i] * ((const Quad *)right)[j];
}

/* Forward substitution, L X = B, for the tile at row `top` of a strip that holds B and is zero above row
 * `first`. With B = K, X is Lᵀ itself, and its tiles on the diagonal find the pivots' reciprocals. */
ALWAYS_INLINE void substitute(double *strip, size_t stride, size_t first, size_t top, const double *upper,
                              double *reciprocal, bool on_diagonal)
{
    const double *left = upper + strip_start(top - top % LANES) + top % LANES;
    Quad tile[TILE_ROWS][QUADS];
    EACH_VECTOR (i, TILE_ROWS, j, QUADS)
        tile[i][j] = ((Quad *)(strip + (top + i) * stride))[j];
    subtract_products(tile, left + first * LANES, LANES, strip + first * stride, stride, top - first);
    UNROLLED
    for (size_t row = 0; row < TILE_ROWS; row++) {
        if (on_diagonal)
            reciprocal[top + row] = 1 / sqrt(top % LANES ? tile[row][1][row] : tile[row][0][row]);
        EACH_VECTOR (i, TILE_ROWS, j, QUADS) {
            if (i == row)
                ((Quad *)(strip + (top + i) * stride))[j] = tile[i][j] *= reciprocal[top + row];
            else if (i > row)
                tile[i][j] -= left[(top + row) * LANES + i] * tile[row][j];
        }
    }
}

/* Moves a row of K to its column of a strip, and leaves a row of the identity. The padding becomes part of
 * the problem, as further rows of the identity. */
ALWAYS_INLINE void take_row(double *row, size_t index, bool is_padding, double *column)
{
    size_t known = is_padding ? 0 : index + 1;
    for (size_t k = 0; k < known; k++)
        column[k * LANES] = row[k];
    for (size_t k = known; k < padded(index + 1); k++)
        column[k * LANES] = k == index;
    memset(row, 0, padded(index + 1) * sizeof *row);
    row[index] = 1;
}

VECTOR_CLONES static bool invert_factor_by_tiles(double *matrix, size_t count, double *upper)
{
    size_t size = padded(count);
    double reciprocal[MAX_TILED];
    for (size_t column = 0; column < size; column += LANES) {
        double *strip = upper + strip_start(column);
        for (size_t i = column; i < column + LANES; i++)
            take_row(matrix + i * size, i, i >= count, strip + i - column);
        for (size_t top = 0; top < column; top += TILE_ROWS)
            substitute(strip, LANES, 0, top, upper, reciprocal, false);
        for (size_t top = column; top < column + LANES; top += TILE_ROWS)
            substitute(strip, LANES, 0, top, upper, reciprocal, true);
        if (!isfinite(reciprocal[column + LANES - 1]))
            return false;
    }
    for (size_t column = 0; column < size; column += LANES)
        for (size_t top = column; top < count; top += TILE_ROWS)
            substitute(matrix + column, size, column, top, upper, reciprocal, false);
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
            subtract_products(tile, rows + top, size, rows + column, size, count - top);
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
