/* The fit samples the model on a fine grid, whose lines are the candidates for breakpoints. Dynamic
 * programming places each axis for the least error of interpolating along it; a local search then moves
 * single breakpoints, judged by the least-squares fit of all cells. Reweighting turns least squares into
 * least absolute errors. */
#include "engine/answers/lookup_fit.h"

#include "engine/answers/breakpoints.h"

#include <assert.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum {
    MIN_CANDIDATES = 160, /* on the reference maps, more make no better table */
    CANDIDATES_PER_BREAKPOINT = 4,
    SEARCHES = 2,     /* the second sees the weights of absolute errors */
    REWEIGHTINGS = 4, /* after each; more change the mean error by under 1 % of itself */
    LONGEST_MOVE = 8, /* candidates */
};

/* Samples outside the region count just enough to keep the cells there near the model. */
static const double OUTSIDE_WEIGHT = 0.003;
/* Errors below this share of the mean one are weighted alike, which keeps reweighting stable. */
static const double SMALL_ERROR = 0.3;
/* Of the top load: an axis that starts no further below zero shows idle with noise, and no motoring. */
static const double NEAR_ZERO = 0.01;
/* The multiply-adds that a search may spend, which is about a tenth of a second's worth. */
static const double SEARCH_WORK = 4e8;

/* The breakpoints of one axis, as a choice among the samples' lines. */
typedef struct {
    const Axis *samples;
    size_t stride; /* from a sample to the next along this axis */
    size_t count, knot[MAX_FITTED_BREAKPOINTS];
    bool movable;
    Bracket *at; /* [sample] */
} Knots;

typedef struct {
    Reference reference;
    Knots x, y;
    double *importance; /* [sample]: of its absolute error */
    double *weight;     /* [sample]: of its squared error */
    double *band, *right, *cells;
} TableFit;

static size_t candidates_for(size_t breakpoints)
{
    size_t wanted = CANDIDATES_PER_BREAKPOINT * breakpoints;
    return breakpoints == 1 ? 1 : breakpoints + (wanted > MIN_CANDIDATES ? wanted : MIN_CANDIDATES);
}

size_t lookup_fit_predictions(const Grid *grid)
{
    return candidates_for(grid->x.count) * candidates_for(grid->y.count);
}

/* Replaces an axis by its samples: round values if its breakpoints may move, else even steps between them. */
static Knots sample_axis(Axis *axis, bool movable, size_t stride, Arena *arena)
{
    size_t count = candidates_for(axis->count), last = axis->count - 1;
    Knots knots = {axis, stride, axis->count, .movable = movable && last > 1,
                   .at = ARENA_NEW(arena, Bracket, count)};
    double *values = ARENA_UNSET(arena, double, count);
    if (!values)
        return knots;
    values[0] = axis->values[0];
    for (size_t i = 1; i <= last; i++) {
        size_t from = knots.knot[i - 1], to = knots.knot[i] = i * (count - 1) / last;
        axis_space_evenly(values + from, to - from + 1, axis->values[i - 1], axis->values[i]);
    }
    if (knots.movable)
        axis_space_roundly(values, count, axis->values[0], axis->values[last]);
    *axis = (Axis){axis->input, count, values};
    return knots;
}

static double strip_width(const Axis *axis, size_t i)
{
    return axis->count == 1 ? 1 : axis->values[i + (i + 1 < axis->count)] - axis->values[i - (i > 0)];
}

static void weigh_samples(TableFit *fit)
{
    const Reference *reference = &fit->reference;
    const Grid *grid = &reference->grid;
    for (size_t i = 0; i < grid_cells(grid); i++) {
        double area = strip_width(&grid->x, i % grid->x.count) * strip_width(&grid->y, i / grid->x.count);
        double size = reference->size[i] > 0 ? reference->size[i] : 1;
        fit->importance[i] = area * (reference->counted[i] != 0 ? 1 : OUTSIDE_WEIGHT) / size;
        fit->weight[i] = fit->importance[i] / size;
    }
}

/* Fills cost[to] with the error of the chords from the line `first` to each later one, summed across them. A
 * chord's absolute error is taken as √(Σ weight × Σ weight × error²), which running sums give. */
static void cost_chords(const TableFit *fit, const Knots *along, const Knots *across, size_t first,
                        double *cost)
{
    const double *position = along->samples->values;
    size_t count = along->samples->count;
    memset(cost, 0, count * sizeof *cost);
    for (size_t line = 0; line < across->samples->count; line++) {
        const double *value = fit->reference.value + line * across->stride;
        const double *importance = fit->importance + line * across->stride;
        double total = 0, run_run = 0, run_rise = 0, rise_rise = 0;
        for (size_t to = first + 1; to < count; to++) {
            double run = position[to] - position[first], weight = importance[to * along->stride];
            double rise = value[to * along->stride] - value[first * along->stride], slope = rise / run;
            cost[to] += sqrt(total * fabs(rise_rise - 2 * slope * run_rise + slope * slope * run_run));
            total += weight;
            run_run += weight * run * run;
            run_rise += weight * run * rise;
            rise_rise += weight * rise * rise;
        }
    }
}

static bool place_knots(const TableFit *fit, Knots *along, const Knots *across)
{
    if (!along->movable)
        return true;
    SCRATCH(scratch);
    size_t count = along->samples->count;
    double *cost = ARENA_UNSET(&scratch, double, count);
    struct {
        double cost;
        size_t from;
    }(*best)[MAX_FITTED_BREAKPOINTS] =
        arena_zeroed(&scratch, count, sizeof *best); /* [line][knot that lies on it] */
    if (scratch.failed)
        return false;
    for (size_t i = 1; i < count * MAX_FITTED_BREAKPOINTS; i++)
        best[i / MAX_FITTED_BREAKPOINTS][i % MAX_FITTED_BREAKPOINTS].cost = INFINITY;
    for (size_t from = 0; from + 1 < count; from++) {
        cost_chords(fit, along, across, from, cost);
        for (size_t to = from + 1; to < count; to++)
            for (size_t knot = 1; knot < along->count; knot++)
                if (best[from][knot - 1].cost + cost[to] < best[to][knot].cost) {
                    best[to][knot].cost = best[from][knot - 1].cost + cost[to];
                    best[to][knot].from = from;
                }
    }
    for (size_t knot = along->count - 1; knot > 0 && isfinite(best[count - 1][along->count - 1].cost); knot--)
        along->knot[knot - 1] = best[along->knot[knot]][knot].from;
    return true;
}

static void bracket_samples(const Knots *knots)
{
    const double *position = knots->samples->values;
    for (size_t high = 1; high < knots->count; high++) {
        size_t from = knots->knot[high - 1], to = knots->knot[high];
        assert(from < to);
        for (size_t i = from; i <= to; i++)
            knots->at[i] =
                (Bracket){high - 1, high, (position[i] - position[from]) / (position[to] - position[from])};
    }
}

/* Adds one row of samples to the normal equations, whose element (i, j ≤ i) is band[j][i − j]. */
static void add_sample_row(const TableFit *fit, size_t row)
{
    size_t columns = fit->x.count, width = columns + 2;
    const double *weight = fit->weight + row * fit->y.stride,
                 *value = fit->reference.value + row * fit->y.stride;
    double own[MAX_FITTED_BREAKPOINTS] = {0}, next[MAX_FITTED_BREAKPOINTS] = {0},
           sum[MAX_FITTED_BREAKPOINTS] = {0};
    for (size_t i = 0; i < fit->x.samples->count; i++) {
        Bracket x = fit->x.at[i];
        double low = weight[i] * (1 - x.share), high = weight[i] * x.share;
        own[x.low] += low * (1 - x.share);
        next[x.low] += low * x.share;
        own[x.high] += high * x.share;
        sum[x.low] += low * value[i];
        sum[x.high] += high * value[i];
    }
    Bracket y = fit->y.at[row];
    double a = 1 - y.share, b = y.share;
    for (size_t x = 0; x < columns; x++) {
        size_t low = y.low * columns + x, high = y.high * columns + x;
        double *below = fit->band + low * width, *above = fit->band + high * width;
        below[0] += a * a * own[x];
        below[1] += a * a * next[x];
        above[0] += b * b * own[x];
        above[1] += b * b * next[x];
        below[columns - 1] += x > 0 ? a * b * next[x - 1] : 0;
        below[columns] += a * b * own[x];
        below[columns + 1] += a * b * next[x];
        fit->right[low] += a * sum[x];
        fit->right[high] += b * sum[x];
    }
}

/* Fits the cells, and returns the weighted squared error less a constant; infinity if it fails. The equations
 * are banded, which least_squares.h could not use: it would take a hundred times as long. */
static double fit_cells(const TableFit *fit)
{
    size_t cells = fit->x.count * fit->y.count, width = fit->x.count + 2;
    bracket_samples(&fit->x);
    bracket_samples(&fit->y);
    memset(fit->band, 0, cells * width * sizeof *fit->band);
    memset(fit->right, 0, cells * sizeof *fit->right);
    for (size_t row = 0; row < fit->y.samples->count; row++)
        add_sample_row(fit, row);
    memcpy(fit->cells, fit->right, cells * sizeof *fit->cells);
    if (LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', (int)cells, (int)width - 1, 1, fit->band, (int)width,
                           fit->cells, (int)cells) != 0)
        return INFINITY;
    double explained = 0;
    for (size_t cell = 0; cell < cells; cell++)
        explained += fit->cells[cell] * fit->right[cell];
    return -explained;
}

/* Tries each inner knot `step` candidates up and down. Returns whether one moved. */
static bool move_knots(const TableFit *fit, Knots *knots, size_t step, double *min_error, double *fits_left)
{
    bool moved = false;
    for (size_t *knot = knots->knot + 1; knots->movable && knot + 1 < knots->knot + knots->count; knot++) {
        const size_t start = *knot, tried[] = {start + step, start - step};
        for (size_t i = 0; i < COUNT_OF(tried) && *knot == start && *fits_left > 0; i++) {
            if (tried[i] <= knot[-1] || tried[i] >= knot[1])
                continue;
            *knot = tried[i];
            --*fits_left;
            double error = fit_cells(fit);
            *knot = error < *min_error ? *knot : start;
            *min_error = fmin(*min_error, error);
        }
        moved |= *knot != start;
    }
    return moved;
}

static void search_knots(TableFit *fit)
{
    double columns = (double)fit->x.count, samples = (double)grid_cells(&fit->reference.grid);
    double fits_left = SEARCH_WORK / (20 * samples + columns * columns * columns * (double)fit->y.count);
    double min_error = fit_cells(fit);
    for (size_t step = LONGEST_MOVE; step > 0;) {
        bool moved = move_knots(fit, &fit->x, step, &min_error, &fits_left);
        if (!move_knots(fit, &fit->y, step, &min_error, &fits_left) && !moved)
            step /= 2;
    }
}

/* An error e that is weighted by 1 / |e| counts as |e|. */
static void reweight(const TableFit *fit)
{
    const Reference *reference = &fit->reference;
    size_t samples = grid_cells(&reference->grid), columns = reference->grid.x.count;
    double *miss = fit->weight, sum = 0, total = 0;
    for (size_t i = 0; i < samples; i++) {
        miss[i] = fabs(
            lookup_interpolate(fit->cells, fit->x.count, fit->x.at[i % columns], fit->y.at[i / columns]) -
            reference->value[i]);
        sum += fit->importance[i] * miss[i];
        total += fit->importance[i] * reference->size[i];
    }
    double small = SMALL_ERROR * fmax(sum / total, 1e-9); /* a table may be exact */
    for (size_t i = 0; i < samples; i++)
        fit->weight[i] =
            fit->importance[i] / fmax(miss[i], small * (reference->size[i] > 0 ? reference->size[i] : 1));
}

/* The part of an axis that is fitted: fuel flow from zero load on, and the others from the first load. A
 * movable axis that passes zero gets a breakpoint there, as fuel flow has a kink. `values` has room for the
 * axis. */
static Axis loaded_part(Tabulated what, const Axis *axis, bool movable, double *values)
{
    memcpy(values, axis->values, axis->count * sizeof *values);
    size_t first = 0, last = axis->count - 1;
    while (kind_is_load(axis->input.kind) && first < last &&
           (what.is_fuel ? values[first] < -NEAR_ZERO * values[last] : values[first] <= 0))
        first++;
    if (what.is_fuel && movable && first > 0 && first < last && values[first] > 0) {
        first -= first > 1;
        values[first] = 0;
    }
    return (Axis){axis->input, axis->count - first, values + first};
}

/* `values` are those that `loaded_part` left. */
static void adopt_knots(Axis *axis, const Knots *knots, double *values)
{
    for (size_t i = 0; i < knots->count; i++)
        values[axis->count - knots->count + i] = knots->samples->values[knots->knot[i]];
    axis->values = values;
}

static bool optimise(TableFit *fit, const Context *context, Fault *fault)
{
    weigh_samples(fit);
    if (!place_knots(fit, &fit->x, &fit->y) || !place_knots(fit, &fit->y, &fit->x))
        return fault_no_memory(fault);
    for (size_t search = 0; search < SEARCHES; search++) {
        if (!context_proceed(context, fault))
            return false;
        search_knots(fit);
        for (size_t round = 0; round < REWEIGHTINGS && isfinite(fit_cells(fit)); round++)
            reweight(fit);
    }
    return isfinite(fit_cells(fit)) || fault_in_member(fault, "/breakpoints",
                                                       "The model has no value over part of this table, so "
                                                       "its cells cannot be fitted. Use breakpoints=even.");
}

double *lookup_fit(Tabulated what, Grid *grid, const bool movable[2], Arena *arena, const Context *context,
                   Fault *fault)
{
    assert(grid->x.count <= MAX_FITTED_BREAKPOINTS && grid->y.count <= MAX_FITTED_BREAKPOINTS);
    SCRATCH(scratch);
    TableFit fit = {.reference.grid = *grid};
    Grid *fine = &fit.reference.grid;
    size_t count = grid_cells(grid);
    double *cells = ARENA_UNSET(arena, double, count + grid->x.count + grid->y.count);
    if (!cells) {
        fault_no_memory(fault);
        return NULL;
    }
    fine->x = loaded_part(what, &grid->x, movable[0], cells + count);
    fine->y = loaded_part(what, &grid->y, movable[1], cells + count + grid->x.count);
    size_t left = grid->x.count - fine->x.count, bottom = grid->y.count - fine->y.count;
    fit.x = sample_axis(&fine->x, movable[0], 1, &scratch);
    fit.y = sample_axis(&fine->y, movable[1], fine->x.count, &scratch);
    fit.importance = ARENA_UNSET(&scratch, double, grid_cells(fine));
    fit.weight = ARENA_UNSET(&scratch, double, grid_cells(fine));
    fit.band = ARENA_UNSET(&scratch, double, (fit.x.count + 2) * count);
    fit.right = ARENA_UNSET(&scratch, double, count);
    fit.cells = ARENA_UNSET(&scratch, double, count);
    if (!reference_predict(&fit.reference, what, &scratch, context, fault) || !optimise(&fit, context, fault))
        return NULL;
    for (size_t cell = 0; cell < count; cell++) {
        size_t x = cell % grid->x.count, y = cell / grid->x.count;
        cells[cell] = x < left || y < bottom ? NAN : fit.cells[(y - bottom) * fit.x.count + x - left];
    }
    adopt_knots(&grid->x, &fit.x, cells + count);
    adopt_knots(&grid->y, &fit.y, cells + count + grid->x.count);
    return cells;
}
