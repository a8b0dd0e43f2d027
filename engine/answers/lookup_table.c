#include "engine/answers/lookup_table.h"

#include <math.h>
#include <string.h>

/* A response that passes through zero has no relative error there: this share of its largest size stands in.
 */
static const double SMALL_VALUE = 0.01;
/* Samples between two breakpoints, for an average. With twice as many, a cycle's total is no closer. */
enum { SUBDIVISIONS = 4 };

static Predictions predictions_into(Tabulated what, double *values)
{
    return what.is_fuel ? (Predictions){.fuel_g_h = values}
                        : (Predictions){.response = what.response, .value = values};
}

static bool reference_allocate(Reference *reference, Arena *arena, Fault *fault)
{
    size_t cells = grid_cells(&reference->grid);
    reference->value = ARENA_UNSET(arena, double, cells);
    reference->size = ARENA_UNSET(arena, double, cells);
    reference->counted = ARENA_UNSET(arena, double, cells);
    return !arena->failed || fault_no_memory(fault);
}

static bool lacks_load(const Axis *axis, size_t index)
{
    return axis->values[index] <= 0 && kind_is_load(axis->input.kind);
}

/* Sets the sizes from the values, and stops counting the cells that have no relative error. */
static void find_sizes(const Reference *reference, Tabulated what)
{
    const Grid *grid = &reference->grid;
    const double *value = reference->value;
    size_t cells = grid_cells(grid);
    double smallest = 0;
    if (!model_response(what.model, what.response)->is_bsfc)
        for (size_t cell = 0; cell < cells; cell++)
            smallest = fmax(smallest, SMALL_VALUE * fabs(value[cell]));
    for (size_t y = 0, cell = 0; y < grid->y.count; y++)
        for (size_t x = 0; x < grid->x.count; x++, cell++) {
            reference->size[cell] = fabs(value[cell]) > smallest ? fabs(value[cell]) : smallest;
            if (lacks_load(&grid->x, x) || lacks_load(&grid->y, y) || !isfinite(value[cell]) ||
                reference->size[cell] == 0)
                reference->counted[cell] = 0;
        }
}

static bool predict_values(const Reference *reference, Tabulated what, bool fill, const Context *context,
                           Fault *fault)
{
    Predictions out = predictions_into(what, reference->value);
    out.inside = reference->counted;
    return map_predict(what.model, &reference->grid, fill, &out, context, fault);
}

bool reference_predict(Reference *reference, Tabulated what, Arena *arena, const Context *context,
                       Fault *fault)
{
    if (!reference_allocate(reference, arena, fault) ||
        !predict_values(reference, what, true, context, fault))
        return false;
    find_sizes(reference, what);
    return true;
}

double lookup_interpolate(const double *cells, size_t columns, Bracket x, Bracket y)
{
    const double *low = cells + y.low * columns, *high = cells + y.high * columns;
    return (1 - y.share) * ((1 - x.share) * low[x.low] + x.share * low[x.high]) +
           y.share * ((1 - x.share) * high[x.low] + x.share * high[x.high]);
}

/* One value in each of so many strips, placed by the golden ratio so that they keep step with no table. */
static Axis scatter_over(const Axis *axis, double values[ERROR_SAMPLES])
{
    double min = axis->values[0], max = axis->values[axis->count - 1];
    if (axis->count == 1)
        return *axis;
    if (kind_is_load(axis->input.kind) && min < 0 && max > 0)
        min = 0;
    for (size_t i = 0; i < ERROR_SAMPLES; i++)
        values[i] =
            min + (max - min) * ((double)i + fmod(0.05 + (double)i * 0.6180339887, 1)) / ERROR_SAMPLES;
    return (Axis){axis->input, ERROR_SAMPLES, values};
}

/* Predicts the blank cells around the samples that count. */
static bool fill_corners(Tabulated what, const Grid *grid, const Reference *samples, const Bracket *x,
                         const Bracket *y, double *cells, Fault *fault)
{
    SCRATCH(scratch);
    size_t count = 0, columns = samples->grid.x.count, room = 4 * grid_cells(&samples->grid);
    size_t *blank = ARENA_UNSET(&scratch, size_t, room);
    double *values = ARENA_UNSET(&scratch, double, room);
    for (size_t row = 0; row < samples->grid.y.count && !scratch.failed; row++)
        for (size_t corner = 0; corner < 4 * columns; corner++) {
            Bracket across = x[corner / 4], up = y[row];
            size_t cell =
                (corner & 2 ? up.high : up.low) * grid->x.count + (corner & 1 ? across.high : across.low);
            if (isnan(cells[cell]) && samples->counted[row * columns + corner / 4] != 0) {
                blank[count++] = cell;
                cells[cell] = 0;
            }
        }
    Query query = grid_query(grid, model_domain(what.model), &(RowSet){count, blank}, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    Predictions out = predictions_into(what, values);
    if (!model_predict(what.model, &query, &out, &(Context){0}, fault))
        return false;
    for (size_t i = 0; i < count; i++)
        cells[blank[i]] = values[i];
    return true;
}

/* All that the samples of a model depend on, as numbers that compare whole. */
static SampleKey key_of(Tabulated what, const Grid *samples)
{
    const Domain *domain = model_domain(what.model);
    SampleKey key = {{1 + (double)what.response, what.is_fuel}};
    double *next = key.of + 2;
    const Axis *axes[] = {&samples->x, &samples->y};
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        *next++ = (double)variable_find(domain, &axes[i]->input);
        *next++ = axes[i]->values[0];
        *next++ = axes[i]->values[axes[i]->count - 1];
    }
    for (size_t fixed = 0; fixed < samples->fixed_count; fixed++) {
        *next++ = 1 + (double)variable_find(domain, &samples->fixed[fixed]);
        *next++ = samples->fixed_value[fixed];
    }
    return key;
}

/* Fills in the values, which are NaN outside the region. */
static bool sample_model(Reference *samples, Tabulated what, SampleCache *cache, const Context *context,
                         Fault *fault)
{
    SampleKey key = key_of(what, &samples->grid);
    size_t bytes = grid_cells(&samples->grid) * sizeof *samples->value;
    pthread_mutex_lock(&cache->lock);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits, as an absent axis is NaN */
    bool known = memcmp(&key, &cache->key, sizeof key) == 0;
    if (known)
        memcpy(samples->value, cache->value, bytes);
    pthread_mutex_unlock(&cache->lock);
    if (known)
        return true;
    if (!predict_values(samples, what, false, context, fault))
        return false;
    pthread_mutex_lock(&cache->lock);
    cache->key = key;
    memcpy(cache->value, samples->value, bytes);
    pthread_mutex_unlock(&cache->lock);
    return true;
}

bool lookup_error(Tabulated what, const Grid *grid, const double *cells, SampleCache *cache,
                  TableError *error, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    double x_values[ERROR_SAMPLES], y_values[ERROR_SAMPLES];
    Reference samples = {.grid = *grid};
    const Axis across = samples.grid.x = scatter_over(&grid->x, x_values);
    const Axis up = samples.grid.y = scatter_over(&grid->y, y_values);
    double *filled = ARENA_UNSET(&scratch, double, grid_cells(grid));
    if (!reference_allocate(&samples, &scratch, fault) ||
        !sample_model(&samples, what, cache, context, fault))
        return false;
    for (size_t i = 0; i < across.count * up.count; i++)
        samples.counted[i] = 1;
    find_sizes(&samples, what);
    Bracket x[ERROR_SAMPLES] = {0}, y[ERROR_SAMPLES] = {0};
    for (size_t i = 0; i < across.count; i++)
        x[i] = axis_bracket(&grid->x, across.values[i]);
    for (size_t i = 0; i < up.count; i++)
        y[i] = axis_bracket(&grid->y, up.values[i]);
    memcpy(filled, cells, grid_cells(grid) * sizeof *filled);
    if (!fill_corners(what, grid, &samples, x, y, filled, fault))
        return false;
    double sum = 0, count = 0, max = NAN;
    for (size_t row = 0, i = 0; row < up.count; row++)
        for (size_t column = 0; column < across.count; column++, i++) {
            double read = lookup_interpolate(filled, grid->x.count, x[column], y[row]);
            if (samples.counted[i] == 0 || isnan(read))
                continue;
            double miss = fabs(read - samples.value[i]) / samples.size[i];
            sum += miss;
            max = max > miss ? max : miss;
            count++;
        }
    *error = (TableError){100 * sum / count, 100 * max};
    return true;
}

size_t lookup_error_predictions(void)
{
    return 2 * ERROR_SAMPLES * ERROR_SAMPLES;
}

/* The middles of even parts of each step, from the breakpoint `first` on. */
static Axis subdivide(const Axis *axis, size_t first, Arena *arena)
{
    size_t count = SUBDIVISIONS * (axis->count - 1 - first);
    double *values = ARENA_UNSET(arena, double, count);
    for (size_t i = 0; values && i < count; i++) {
        const double *low = &axis->values[first + i / SUBDIVISIONS];
        values[i] = low[0] + (low[1] - low[0]) * ((double)(i % SUBDIVISIONS) + 0.5) / SUBDIVISIONS;
    }
    return (Axis){axis->input, count, values};
}

/* Each cell gains the mean of what the table misses around it, weighted by its part in interpolating there:
 * a least-squares fit with a lumped mass matrix, which does not ring at a step. */
double *lookup_average(Tabulated what, const Grid *grid, const double *cells, Arena *arena,
                       const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    size_t columns = grid->x.count, idle = axis_bracket(&grid->y, 0).low;
    Reference samples = {.grid = *grid};
    const Axis across = samples.grid.x = subdivide(&grid->x, 0, &scratch);
    const Axis up = samples.grid.y = subdivide(&grid->y, idle, &scratch);
    double *sums = ARENA_NEW(arena, double, grid_cells(grid));
    double *weights = ARENA_NEW(&scratch, double, grid_cells(grid));
    if (!sums || !across.values || !up.values || !weights) {
        fault_no_memory(fault);
        return NULL;
    }
    if (!reference_predict(&samples, what, &scratch, context, fault))
        return NULL;
    for (size_t i = 0; i < across.count * up.count; i++) {
        Bracket x = axis_bracket(&grid->x, across.values[i % across.count]);
        Bracket y = axis_bracket(&grid->y, up.values[i / across.count]);
        double miss = samples.value[i] - lookup_interpolate(cells, columns, x, y);
        double area = (grid->x.values[x.high] - grid->x.values[x.low]) *
                      (grid->y.values[y.high] - grid->y.values[y.low]);
        /* An engine idles at no load exactly, so that row stays as it is. */
        y.low += y.low == idle;
        for (size_t corner = 0; corner < 4; corner++) {
            size_t cell = (corner & 2 ? y.high : y.low) * columns + (corner & 1 ? x.high : x.low);
            double weight =
                area * (corner & 2 ? y.share : 1 - y.share) * (corner & 1 ? x.share : 1 - x.share);
            sums[cell] += weight * miss;
            weights[cell] += weight;
        }
    }
    for (size_t cell = 0; cell < grid_cells(grid); cell++)
        sums[cell] = weights[cell] > 0 ? cells[cell] + sums[cell] / weights[cell] : NAN;
    return sums;
}

size_t lookup_average_predictions(const Grid *grid)
{
    return grid_cells(grid) * SUBDIVISIONS * SUBDIVISIONS;
}
