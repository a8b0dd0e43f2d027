#include "engine/answers/map.h"

#include "engine/answers/support.h"

#include <stdlib.h>

/* Cells that one thread takes at a time: few enough to stay in its cache. */
enum { STRIP = 1024 };

const Axis AXIS_ABSENT = {.count = 1, .values = (const double[]){NAN}};

typedef struct {
    const Model *model;
    const Grid *grid;
    bool fill;
    const Predictions *cells;
} Mapping;

void axis_space_evenly(double *values, size_t count, double min, double max)
{
    for (size_t index = 0; index + 1 < count; index++)
        values[index] = min + (max - min) * (double)index / (double)(count - 1);
    values[count - 1] = max;
}

Bracket axis_bracket(const Axis *axis, double value)
{
    Bracket at = {0, axis->count - 1, 0};
    while (at.high - at.low > 1) {
        size_t middle = (at.low + at.high) / 2;
        *(axis->values[middle] <= value ? &at.low : &at.high) = middle;
    }
    if (at.high > at.low)
        at.share = (value - axis->values[at.low]) / (axis->values[at.high] - axis->values[at.low]);
    return at;
}

const Input *grid_find(const Grid *grid, const Input *input)
{
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++)
        if (input_matches(&grid->fixed[fixed], input))
            return &grid->fixed[fixed];
    if (input_matches(&grid->x.input, input))
        return &grid->x.input;
    return input_matches(&grid->y.input, input) ? &grid->y.input : NULL;
}

/* Rosenfeld and Pfaltz's two sweeps. A cell's key is distance × cells + source, so the first source wins a
 * tie. */
bool grid_fill_from_nearest(const Grid *grid, const double *valid, double *values, size_t *key)
{
    size_t cells = grid_cells(grid), width = grid->x.count, none = SIZE_MAX / 2;
    for (size_t cell = 0; cell < cells; cell++)
        key[cell] = valid[cell] != 0 ? cell : none;
    for (size_t step = 0; step < 2 * cells; step++) {
        size_t cell = step < cells ? step : 2 * cells - 1 - step, x = cell % width;
        const size_t beside[] = {x > 0 ? cell - 1 : cell, x + 1 < width ? cell + 1 : cell, cell - width,
                                 cell + width};
        for (size_t i = 0; i < COUNT_OF(beside); i++)
            if (beside[i] < cells && key[beside[i]] + cells < key[cell])
                key[cell] = key[beside[i]] + cells;
    }
    for (size_t cell = 0; key[0] != none && cell < cells; cell++)
        values[cell] = values[key[cell] % cells];
    return key[0] != none;
}

Query grid_query(const Grid *grid, const Domain *domain, const RowSet *cells, Arena *arena)
{
    Query query = {.rows = cells->count};
    double *columns = ARENA_UNSET(arena, double, (2 + grid->fixed_count) * query.rows);
    if (!columns)
        return query;
    double *x = columns, *y = columns + query.rows;
    for (size_t row = 0; row < query.rows; row++) {
        x[row] = grid->x.values[cells->index[row] % grid->x.count];
        y[row] = grid->y.values[cells->index[row] / grid->x.count];
    }
    query_bind(&query, domain, variable_find(domain, &grid->x.input), x);
    query_bind(&query, domain, variable_find(domain, &grid->y.input), y);
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++) {
        double *column = columns + (2 + fixed) * query.rows;
        for (size_t row = 0; row < query.rows; row++)
            column[row] = grid->fixed_value[fixed];
        query_bind(&query, domain, variable_find(domain, &grid->fixed[fixed]), column);
    }
    return query;
}

static bool predict_cells(const Mapping *mapping, const RowSet *cells, const Predictions *out, Fault *fault)
{
    SCRATCH(scratch);
    Query query = grid_query(mapping->grid, model_domain(mapping->model), cells, &scratch);
    return scratch.failed ? fault_no_memory(fault)
                          : model_predict(mapping->model, &query, out, &(Context){0}, fault);
}

static bool predict_strip(void *argument, size_t strip, Fault *fault)
{
    const Mapping *mapping = argument;
    const Predictions *cells = mapping->cells;
    size_t first = strip * STRIP, left = grid_cells(mapping->grid) - first,
           rows = left < STRIP ? left : STRIP, index[STRIP], kept = 0;
    for (size_t row = 0; row < rows; row++)
        index[row] = first + row;
    Predictions region = {.response = cells->response,
                          .inside = cells->inside + first,
                          .reachable = cells->reachable ? cells->reachable + first : NULL};
    if (!predict_cells(mapping, &(RowSet){rows, index}, &region, fault))
        return false;
    for (size_t row = 0; row < rows; row++)
        if (mapping->fill || region.inside[row] != 0)
            index[kept++] = first + row;
    /* The kept cells are predicted at the strip's start, and then moved back to where they came from. */
    Predictions out = *cells;
    out.inside = out.reachable = NULL;
    double **arrays[] = {&out.value, &out.low, &out.high, &out.fuel_g_h};
    for (size_t array = 0; array < COUNT_OF(arrays); array++)
        *arrays[array] = *arrays[array] ? *arrays[array] + first : NULL;
    if (!predict_cells(mapping, &(RowSet){kept, index}, &out, fault))
        return false;
    for (size_t array = 0; kept < rows && array < COUNT_OF(arrays); array++)
        for (size_t row = rows, from = kept; *arrays[array] && row-- > 0;)
            (*arrays[array])[row] = region.inside[row] != 0 ? (*arrays[array])[--from] : NAN;
    return true;
}

bool map_predict(const Model *model, const Grid *grid, bool fill, const Predictions *cells,
                 const Context *context, Fault *fault)
{
    Mapping mapping = {model, grid, fill, cells};
    return parallel_for(context, (grid_cells(grid) + STRIP - 1) / STRIP, predict_strip, &mapping, fault);
}

static bool may_be_best(const Predictions *cells, size_t cell, double to_beat)
{
    return cells->value[cell] < to_beat && cells->inside[cell] != 0 &&
           (!cells->reachable || cells->reachable[cell] != 0);
}

typedef struct {
    Support support;
    const Grid *grid;
    const double *value;
    size_t cell;
    double score;
} Contest;

static bool enter_cells(Contest *contest, const RowSet *cells, Fault *fault)
{
    SCRATCH(scratch);
    double penalty[PREDICT_BLOCK];
    Query at = grid_query(contest->grid, model_domain(contest->support.output.model), cells, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!support_penalties(&contest->support, &at, penalty, fault))
        return false;
    for (size_t i = 0; i < cells->count; i++)
        if (contest->value[cells->index[i]] + penalty[i] < contest->score) {
            contest->cell = cells->index[i];
            contest->score = contest->value[contest->cell] + penalty[i];
        }
    return true;
}

bool map_best_cell(Output output, const Grid *grid, const Predictions *cells, size_t *best, Fault *fault)
{
    *best = NO_CELL;
    for (size_t cell = 0; cell < grid_cells(grid); cell++)
        if (may_be_best(cells, cell, *best == NO_CELL ? INFINITY : cells->value[*best]))
            *best = cell;
    if (*best == NO_CELL)
        return true;
    /* The lowest cell goes first. If it has no penalty, no other is judged. */
    SCRATCH(scratch);
    Contest contest = {.grid = grid, .value = cells->value, .cell = *best, .score = INFINITY};
    if (!support_init(&contest.support, output, &scratch, fault) ||
        !enter_cells(&contest, &(RowSet){1, best}, fault))
        return false;
    for (size_t cell = 0, index[PREDICT_BLOCK]; cell < grid_cells(grid);) {
        size_t count = 0;
        for (; cell < grid_cells(grid) && count < PREDICT_BLOCK; cell++)
            if (may_be_best(cells, cell, contest.score))
                index[count++] = cell;
        if (count > 0 && !enter_cells(&contest, &(RowSet){count, index}, fault))
            return false;
    }
    *best = contest.cell;
    return true;
}

/* How far an end of an interval lies from its value. */
static double reach(Output output, double value, double end)
{
    return isnan(end) ? output_margin(output, value) : end - value;
}

static bool is_compared(const Comparison *maps, size_t cell)
{
    return maps->cells->inside[cell] != 0 && maps->base->inside[cell] != 0;
}

void comparison_subtract(const Comparison *maps, double scale, const Difference *out)
{
    const Predictions *cells = maps->cells, *base = maps->base;
    for (size_t cell = 0; cell < grid_cells(maps->grid); cell++) {
        double value = is_compared(maps, cell) ? cells->value[cell] : NAN;
        double before = base->value[cell], difference = scale * value - before;
        /* New measurements on the two engines would be separate, so their errors add in squares. */
        double low = difference - hypot(scale * reach(maps->output, value, cells->low[cell]),
                                        reach(maps->baseline, before, base->high[cell]));
        double high = difference + hypot(scale * reach(maps->output, value, cells->high[cell]),
                                         reach(maps->baseline, before, base->low[cell]));
        out->significant[cell] = isnan(low + high) ? (double)NAN : low > 0 || high < 0;
        if (!out->value)
            continue;
        out->value[cell] = difference;
        out->low[cell] = low;
        out->high[cell] = high;
        out->pct[cell] = before > 0 ? 100 * difference / before : NAN;
    }
}

bool comparison_mean_ratio(const Comparison *maps, double *ratio, double *margin, Fault *fault)
{
    /* The margin needs far fewer cells than a large map has, and so takes them at a stride. */
    enum { ENOUGH_CELLS = 10007 };
    size_t count = 0, kept = 0, stride = 1 + grid_cells(maps->grid) / ENOUGH_CELLS;
    SCRATCH(scratch);
    size_t *index = ARENA_UNSET(&scratch, size_t, ENOUGH_CELLS);
    double *weight = ARENA_UNSET(&scratch, double, ENOUGH_CELLS), sum = 0;
    double *base_weight = ARENA_UNSET(&scratch, double, ENOUGH_CELLS);
    for (size_t cell = 0; !scratch.failed && cell < grid_cells(maps->grid); cell++) {
        double value = maps->cells->value[cell], before = maps->base->value[cell];
        if (!is_compared(maps, cell) || isnan(value) || !(before > 0))
            continue;
        sum += value / before;
        if (count++ % stride > 0)
            continue;
        /* The ratio a/b errs by (the error of a − a/b × that of b) / b. */
        weight[kept] = 1 / before;
        base_weight[kept] = value / before / before;
        index[kept++] = cell;
    }
    const RowSet cells = {kept, index};
    LinearSum own = {maps->output, false,
                     grid_query(maps->grid, model_domain(maps->output.model), &cells, &scratch), weight};
    LinearSum base = {maps->baseline, false,
                      grid_query(maps->grid, model_domain(maps->baseline.model), &cells, &scratch),
                      base_weight};
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!sum_margin(&own, &base, margin, fault))
        return false;
    *ratio = count > 0 ? sum / (double)count : NAN;
    *margin = count > 0 ? *margin / (double)kept : NAN;
    return true;
}
