/* Predictions over a grid. Cells are stored a row for each y: [y][x]. */
#pragma once

#include "engine/binding.h"
#include "engine/model/model.h"

/* Enough for a model and its baseline. */
enum { MAX_FIXED = 2 * MAX_VARIABLES };

typedef struct {
    Input input;
    size_t count;
    const double *values; /* strictly rising */
} Axis;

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
/* Gives each cell that is not `valid` the value of the nearest that is. False if none is. */
bool grid_fill_from_nearest(const Grid *grid, const double *valid, double *values);
/* `count` values at even steps, with both ends exact. */
void axis_space_evenly(double *values, size_t count, double min, double max);

/* `cells->inside` is required. Unless `fill` is set, the other arrays get NaN outside the measured region. */
bool map_predict(const Model *model, const Grid *grid, bool fill, const Predictions *cells,
                 const Context *context, Fault *fault);
/* The inside cell of the lowest value that the engine can reach. False if there is none. */
bool map_best_cell(const Grid *grid, const Predictions *cells, size_t *best);

/* A map less its baseline, where both have data, and NaN elsewhere. */
typedef struct {
    double *value, *low, *high;
    double *significant; /* 1 where the interval excludes zero, else 0 */
} Difference;

/* Half of a 95 % interval, for a method that gives none, from its validation; else NaN. The errors of BSFC
 * grow with its value, if that is given. */
double response_margin(const Response *response, double value);

/* `cells` must hold intervals, which may be NaN. */
bool map_compare(const Model *model, const Model *baseline, const Grid *grid, const Predictions *cells,
                 const Difference *out, const Context *context, Fault *fault);
