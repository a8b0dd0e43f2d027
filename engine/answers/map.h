/* Predictions over a grid. Cells are stored a row for each y: [y][x]. */
#pragma once

#include "engine/answers/uncertainty.h"
#include "engine/binding.h"

/* Enough for a model and its baseline. */
enum { MAX_FIXED = 2 * MAX_VARIABLES };

typedef struct {
    Input input;
    size_t count;
    const double *values; /* strictly rising */
} Axis;

/* Where a value lies on an axis: `share` of the way from one breakpoint to the next. */
typedef struct {
    size_t low, high;
    double share;
} Bracket;

Bracket axis_bracket(const Axis *axis, double value);

/* The y of a grid that has one input: it has no name, and one value, which is NaN. */
extern const Axis AXIS_ABSENT;

/* Inputs go by name and the load by any of its forms, so one grid serves several models. */
typedef struct {
    Axis x, y;
    size_t fixed_count;
    Input fixed[MAX_FIXED];
    double fixed_value[MAX_FIXED];
} Grid;

static inline size_t grid_cells(const Grid *grid)
{
    return grid->x.count * grid->y.count;
}

static inline bool grid_has_y(const Grid *grid)
{
    return grid->y.input.name[0] != '\0';
}

static inline bool grid_is_speed_by_load(const Grid *grid)
{
    return grid->x.input.kind == INPUT_SPEED && kind_is_load(grid->y.input.kind);
}

/* Some cells, as points of a domain whose inputs the grid has. The caller checks the arena. */
Query grid_query(const Grid *grid, const Domain *domain, const RowSet *cells, Arena *arena);
/* The axis or fixed input that is the same quantity as `input`, or NULL. */
const Input *grid_find(const Grid *grid, const Input *input);
/* Gives each cell that is not `valid` the value of the nearest that is. False if none is. `key` is room for a
 * number for each cell. */
bool grid_fill_from_nearest(const Grid *grid, const double *valid, double *values, size_t *key);
/* `count` values at even steps, with both ends exact. */
void axis_space_evenly(double *values, size_t count, double min, double max);

/* `cells->inside` is required. Unless `fill` is set, the other arrays get NaN outside the measured region. */
bool map_predict(const Model *model, const Grid *grid, bool fill, const Predictions *cells,
                 const Context *context, Fault *fault);
#define NO_CELL SIZE_MAX
/* Of the inside cells that the engine can reach, the lowest as far as the data support it; else NO_CELL. */
bool map_best_cell(Output output, const Grid *grid, const Predictions *cells, size_t *best, Fault *fault);

/* A map and its baseline, both with `inside` and with intervals, which may be NaN. */
typedef struct {
    const Grid *grid;
    Output output, baseline;
    const Predictions *cells, *base;
} Comparison;

/* A map less its baseline, where both have data, and NaN elsewhere. */
typedef struct {
    double *value, *low, *high, *pct; /* all four, or none */
    double *significant;              /* 1 where the interval excludes zero, else 0 */
} Difference;

/* The map is multiplied by `scale` first. The intervals are those of one new measurement on each engine. */
void comparison_subtract(const Comparison *maps, double scale, const Difference *out);
/* The mean of the map over its baseline, and half of the 95 % interval of the true mean. */
bool comparison_mean_ratio(const Comparison *maps, double *ratio, double *margin, Fault *fault);
