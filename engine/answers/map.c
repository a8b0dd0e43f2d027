#include "base/numeric.h"
#include "engine/answers/named.h"

#include <math.h>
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

const Input *grid_find(const Grid *grid, const Input *input)
{
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++)
        if (input_matches(&grid->fixed[fixed], input))
            return &grid->fixed[fixed];
    if (input_matches(&grid->x.input, input))
        return &grid->x.input;
    return input_matches(&grid->y.input, input) ? &grid->y.input : NULL;
}

bool grid_fill_from_nearest(const Grid *grid, const double *valid, double *values)
{
    for (size_t cell = 0; cell < grid_cells(grid); cell++) {
        ldiv_t here = ldiv((long)cell, (long)grid->x.count);
        double nearest = valid[cell] != 0 ? 0 : INFINITY;
        for (size_t other = 0; nearest > 0 && other < grid_cells(grid); other++) {
            ldiv_t there = ldiv((long)other, (long)grid->x.count);
            double distance = (double)(labs(here.quot - there.quot) + labs(here.rem - there.rem));
            if (valid[other] != 0 && distance < nearest) {
                nearest = distance;
                values[cell] = values[other];
            }
        }
        if (isinf(nearest))
            return false;
    }
    return true;
}

static bool lay_out_strip(NamedPoints *points, const Grid *grid, size_t first, Arena *arena)
{
    named_add(points, &grid->x.input, points->rows, arena);
    named_add(points, &grid->y.input, points->rows, arena);
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++)
        named_add(points, &grid->fixed[fixed], points->rows, arena);
    if (arena->failed)
        return false;
    size_t x = first % grid->x.count, y = first / grid->x.count;
    for (size_t row = 0; row < points->rows; row++) {
        points->x[0][row] = grid->x.values[x];
        points->x[1][row] = grid->y.values[y];
        if (++x == grid->x.count) {
            x = 0;
            y++;
        }
    }
    for (size_t fixed = 0; fixed < grid->fixed_count; fixed++)
        for (size_t row = 0; row < points->rows; row++)
            points->x[2 + fixed][row] = grid->fixed_value[fixed];
    return true;
}

static void keep_inside(NamedPoints *points, const double *inside)
{
    size_t kept = 0;
    for (size_t row = 0; row < points->rows; row++) {
        points->x[0][kept] = points->x[0][row];
        points->x[1][kept] = points->x[1][row];
        kept += inside[row] != 0;
    }
    points->rows = kept;
}

/* Moves the first `kept` values back to the cells that they came from. */
static void spread_inside(double *values, size_t kept, const double *inside, size_t rows)
{
    for (size_t row = rows; values && row-- > 0;)
        values[row] = inside[row] != 0 ? values[--kept] : NAN;
}

static double *from_cell(double *cells, size_t first)
{
    return cells ? cells + first : NULL;
}

static bool predict_strip(void *argument, size_t strip, Fault *fault)
{
    const Mapping *mapping = argument;
    const Predictions *cells = mapping->cells;
    size_t first = strip * STRIP, left = grid_cells(mapping->grid) - first,
           rows = left < STRIP ? left : STRIP;
    SCRATCH(scratch);
    NamedPoints points = {.rows = rows};
    if (!lay_out_strip(&points, mapping->grid, first, &scratch))
        return fault_no_memory(fault);

    Predictions region = {.inside = cells->inside + first, .reachable = from_cell(cells->reachable, first)};
    Predictions out = {.value = from_cell(cells->value, first),
                       .low = from_cell(cells->low, first),
                       .high = from_cell(cells->high, first),
                       .fuel_g_h = from_cell(cells->fuel_g_h, first)};
    if (!named_predict(&points, mapping->model, &region, &(Context){0}, fault))
        return false;
    if (!mapping->fill)
        keep_inside(&points, region.inside);
    if (!named_predict(&points, mapping->model, &out, &(Context){0}, fault))
        return false;
    double *const predicted[] = {out.value, out.low, out.high, out.fuel_g_h};
    for (size_t array = 0; points.rows < rows && array < COUNT_OF(predicted); array++)
        spread_inside(predicted[array], points.rows, region.inside, rows);
    return true;
}

bool map_predict(const Model *model, const Grid *grid, bool fill, const Predictions *cells,
                 const Context *context, Fault *fault)
{
    Mapping mapping = {model, grid, fill, cells};
    return parallel_for(context, (grid_cells(grid) + STRIP - 1) / STRIP, predict_strip, &mapping, fault);
}

bool map_best_cell(const Grid *grid, const Predictions *cells, size_t *best)
{
    double lowest = INFINITY;
    for (size_t cell = 0; cell < grid_cells(grid); cell++) {
        if (cells->value[cell] < lowest && cells->inside[cell] != 0 &&
            (!cells->reachable || cells->reachable[cell] != 0)) {
            lowest = cells->value[cell];
            *best = cell;
        }
    }
    return lowest < INFINITY;
}

Margin margin_of_errors(const Response *response)
{
    double rmse = response->validation.rmse, mape_pct = response->validation.mape_pct;
    /* The mean size of normal errors is √(2/π) of their deviation. */
    double deviation = mape_pct / 100 / sqrt(M_2_PI);
    return (Margin){NORMAL_95 * rmse, response->is_bsfc ? NORMAL_95 * deviation : NAN};
}

/* How far an end of an interval lies from its value. */
static double reach(double value, double end, Margin margin)
{
    if (!isnan(end))
        return end - value;
    return isnan(margin.relative) ? margin.absolute : margin.relative * value;
}

bool map_compare(const Comparison *comparison, const Grid *grid, const Predictions *cells,
                 const Difference *out, const Context *context, Fault *fault)
{
    /* The baseline's predictions borrow the arrays that they turn into. */
    Predictions base = {.value = out->value, .low = out->low, .high = out->high, .inside = out->significant};
    if (!map_predict(comparison->baseline, grid, false, &base, context, fault))
        return false;
    for (size_t cell = 0; cell < grid_cells(grid); cell++) {
        double value = cells->inside[cell] != 0 ? cells->value[cell] : NAN;
        double before = base.value[cell], difference = value - before;
        /* The models come from separate measurements, so their errors add in squares. */
        double low = difference - hypot(reach(value, cells->low[cell], comparison->margin),
                                        reach(before, base.high[cell], comparison->baseline_margin));
        double high = difference + hypot(reach(value, cells->high[cell], comparison->margin),
                                         reach(before, base.low[cell], comparison->baseline_margin));
        out->value[cell] = difference;
        out->low[cell] = low;
        out->high[cell] = high;
        out->significant[cell] = isnan(low + high) ? (double)NAN : low > 0 || high < 0;
    }
    return true;
}
