#include "estimators/locality.h"

#include "base/numeric.h"

/* About a k-d tree's leaf, so that a cell's points have the same neighbours. */
enum { ROWS_IN_A_CELL = 32 };

typedef struct {
    const double *x;
    double min, span;
    double share; /* of the scale */
} Extent;

static Extent extent_of(const double *x, size_t rows, double scale)
{
    Range range = range_of(x, rows);
    return (Extent){x, range.min, range.max - range.min, (range.max - range.min) / scale};
}

/* Cuts each row's cell into parts, which every other cell counts backwards. */
static void divide_cells(const Extent *extent, size_t parts, size_t rows, uint32_t *cell)
{
    double scale = (double)parts / extent->span;
    for (size_t row = 0; row < rows; row++) {
        double place = (extent->x[row] - extent->min) * scale;
        size_t part = place < (double)parts ? (size_t)place : parts - 1;
        cell[row] = cell[row] * parts + (cell[row] % 2 ? parts - 1 - part : part);
    }
}

const size_t *locality_order(const double *const *x, const double *scale, size_t inputs, size_t rows,
                             Arena *arena)
{
    size_t cells = 1 + rows / ROWS_IN_A_CELL;
    uint32_t *cell = ARENA_NEW(arena, uint32_t, rows);
    size_t *start = ARENA_NEW(arena, size_t, cells + 1), *order = ARENA_UNSET(arena, size_t, rows);
    if (arena->failed)
        return NULL;
    Extent extent[2];
    size_t found = 0;
    for (size_t input = 0; input < inputs && found < COUNT_OF(extent); input++) {
        extent[found] = extent_of(x[input], rows, scale[input]);
        found += extent[found].span > 0 && scale[input] > 0;
    }
    size_t columns = cells;
    if (found == 2) /* so that the cells are square */
        columns = (size_t)clamp(sqrt((double)cells * extent[0].share / extent[1].share), 1, (double)cells);
    for (size_t i = 0; i < found; i++)
        divide_cells(&extent[i], i == 0 ? columns : cells / columns, rows, cell);

    for (size_t row = 0; row < rows; row++) /* a counting sort */
        start[cell[row] + 1]++;
    for (size_t c = 0; c < cells; c++)
        start[c + 1] += start[c];
    for (size_t row = 0; row < rows; row++)
        order[start[cell[row]]++] = row;
    return order;
}
