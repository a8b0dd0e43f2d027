#include "engine/answers/map.h"

#include "base/numeric.h"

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

double response_margin(const Response *response, double value)
{
    /* The mean size of normal errors is √(2/π) of their deviation. */
    double deviation = response->validation.mape_pct / 100 / sqrt(M_2_PI) * value;
    return NORMAL_95 * (response->is_bsfc && !isnan(deviation) ? deviation : response->validation.rmse);
}

/* How far an end of an interval lies from its value. */
static double reach(const Model *model, double value, double end)
{
    return isnan(end) ? response_margin(model_response(model, 0), value) : end - value;
}

bool map_compare(const Model *model, const Model *baseline, const Grid *grid, const Predictions *cells,
                 const Difference *out, const Context *context, Fault *fault)
{
    /* The baseline's predictions borrow the arrays that they turn into. */
    Predictions base = {.value = out->value, .low = out->low, .high = out->high, .inside = out->significant};
    if (!map_predict(baseline, grid, false, &base, context, fault))
        return false;
    for (size_t cell = 0; cell < grid_cells(grid); cell++) {
        double value = cells->inside[cell] != 0 ? cells->value[cell] : NAN;
        double before = base.value[cell], difference = value - before;
        /* The models come from separate measurements, so their errors add in squares. */
        double low = difference -
                     hypot(reach(model, value, cells->low[cell]), reach(baseline, before, base.high[cell]));
        double high = difference +
                      hypot(reach(model, value, cells->high[cell]), reach(baseline, before, base.low[cell]));
        out->value[cell] = difference;
        out->low[cell] = low;
        out->high[cell] = high;
        out->significant[cell] = isnan(low + high) ? (double)NAN : low > 0 || high < 0;
    }
    return true;
}
