#include "estimators/smooth.h"

#include "base/arena.h"

#include <lapacke.h>
#include <math.h>

/* Ties cells without a value to the table's mean, just enough for the equations to have one solution. */
static const double GAP_WEIGHT = 1e-6;

/* The lower band of the normal equations: element (row, column) is at [column][row − column]. */
typedef struct {
    double *elements;
    size_t width;
} Band;

/* Adds the curvature at a cell whose neighbours along `axis` are `stride` away. It is twice the cell's
 * distance from the line through them: 1, −2, 1 for even breakpoints. */
static void add_curvature(Band *band, size_t cell, size_t stride, Breakpoints axis, size_t at, double weight)
{
    if (at == 0 || at + 1 == axis.count)
        return;
    double before = axis.values[at] - axis.values[at - 1], after = axis.values[at + 1] - axis.values[at];
    const double stencil[] = {2 * after / (before + after), -2, 2 * before / (before + after)};
    for (size_t column = 0; column < COUNT_OF(stencil); column++)
        for (size_t row = column; row < COUNT_OF(stencil); row++)
            band->elements[(cell - stride + column * stride) * band->width + (row - column) * stride] +=
                weight * stencil[row] * stencil[column];
}

static double mean_of_known(const double *table, size_t cells)
{
    double sum = 0, known = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        sum += isnan(table[cell]) ? 0 : table[cell];
        known += !isnan(table[cell]);
    }
    return sum / fmax(known, 1);
}

bool smooth_table(double *table, Breakpoints x, Breakpoints y, double weight, Fault *fault)
{
    size_t cells = x.count * y.count, columns = x.count;
    SCRATCH(scratch);
    Band band = {.width = 1 + 2 * (y.count > 2 ? columns : 1)};
    band.elements = ARENA_NEW(&scratch, double, (band.width * cells));
    if (scratch.failed)
        return fault_no_memory(fault);
    double mean = mean_of_known(table, cells);
    for (size_t cell = 0; cell < cells; cell++) {
        add_curvature(&band, cell, 1, x, cell % columns, weight);
        add_curvature(&band, cell, columns, y, cell / columns, weight);
        bool known = !isnan(table[cell]);
        band.elements[cell * band.width] += known ? 1 : GAP_WEIGHT;
        table[cell] = known ? table[cell] : GAP_WEIGHT * mean;
    }
    lapack_int size = (lapack_int)cells, width = (lapack_int)band.width;
    return LAPACKE_dpbsv(LAPACK_COL_MAJOR, 'L', size, width - 1, 1, band.elements, width, table, size) == 0 ||
           fault_set(fault, FAULT_UNUSABLE, "The tables cannot be smoothed so hard. Ask for less smoothing.");
}
