#include "estimators/gp/partition.h"

/* A cell that is not to be cut has no spread. */
static Cell survey(const Points *points, const double *importance, size_t *members, size_t count,
                   size_t capacity)
{
    Cell cell = {.count = count, .members = members};
    for (size_t input = 0; count > capacity && input < points->inputs; input++) {
        const double *unit = points->unit[input];
        double origin = unit[members[0]], sum = 0, squares = 0;
        for (size_t i = 0; i < count; i++) {
            double step = unit[members[i]] - origin;
            sum += step;
            squares += step * step;
        }
        double spread =
            (squares - sum * sum / count) * (importance ? importance[input] * importance[input] : 1);
        if (spread > cell.spread)
            cell = (Cell){count, members, input, origin + sum / count, spread};
    }
    return cell;
}

/* Moves the members below the middle to the front, and counts them. */
static size_t cut(const Points *points, const Cell *cell)
{
    size_t below = 0;
    for (size_t i = 0; i < cell->count; i++) {
        size_t member = cell->members[i];
        cell->members[i] = cell->members[below];
        cell->members[below] = member;
        below += points->unit[cell->axis][member] < cell->middle;
    }
    return below;
}

bool partition_points(Partition *partition, const Points *points, const double *importance, size_t capacity,
                      size_t max_cells, Arena *arena)
{
    size_t *members = ARENA_UNSET(arena, size_t, points->rows);
    Cell *cells = ARENA_UNSET(arena, Cell, max_cells);
    if (arena->failed)
        return false;
    for (size_t row = 0; row < points->rows; row++)
        members[row] = row;
    cells[0] = survey(points, importance, members, points->rows, capacity);
    size_t count = 1;
    while (count < max_cells) {
        Cell *widest = cells;
        for (size_t i = 1; i < count; i++)
            if (cells[i].spread > widest->spread)
                widest = &cells[i];
        if (widest->spread == 0)
            break;
        size_t below = cut(points, widest);
        if (below == 0 || below == widest->count) { /* its points differ by rounding alone */
            widest->spread = 0;
            continue;
        }
        cells[count++] = survey(points, importance, widest->members + below, widest->count - below, capacity);
        *widest = survey(points, importance, widest->members, below, capacity);
    }
    *partition = (Partition){count, cells};
    return true;
}
