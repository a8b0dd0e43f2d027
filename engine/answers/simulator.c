#include "engine/answers/simulator.h"

#include "base/numeric.h"

#include <math.h>

static const Input TORQUE = {.name = "torque_nm", .kind = INPUT_TORQUE, .unit = "Nm"};

/* Of the top torque: a stated motoring curve may be zero, and an axis must still rise. */
static const double MIN_OVERRUN = 0.02;

OperatingRange operating_range(const Domain *domain)
{
    OperatingRange range = {.idle_rpm = fmin(domain->engine.idle_rpm, domain->min[domain->speed_input]),
                            .top_rpm = domain->max[domain->speed_input],
                            .top_nm = domain->max_load[INPUT_TORQUE]};
    const Curve *curve = &domain->engine.full_load;
    for (size_t point = 0; point < curve->count; point++) {
        if (curve->speed_rpm[point] > 0)
            range.idle_rpm = fmin(range.idle_rpm, curve->speed_rpm[point]);
        range.top_rpm = fmax(range.top_rpm, curve->speed_rpm[point]);
        range.top_nm = fmax(range.top_nm, curve->torque_nm[point]);
    }
    return range;
}

bool grid_span_loads(Grid *grid, const Model *model, size_t count, Arena *arena, Fault *fault)
{
    double *values = ARENA_UNSET(arena, double, count);
    if (!values)
        return fault_no_memory(fault);
    const Domain *domain = model_domain(model);
    OperatingRange range = operating_range(domain);
    double load_per_nm =
        engine_convert_load(&domain->engine, range.top_rpm, 1, INPUT_TORQUE, grid->y.input.kind);
    double top = range.top_nm * load_per_nm, lowest = -MIN_OVERRUN * top;
    for (size_t x = 0; x < grid->x.count; x++)
        lowest = fmin(lowest, curve_torque_nm(&domain->engine.motoring, grid->x.values[x]) * load_per_nm);
    double share = lowest / (lowest - top);
    size_t below_zero = (size_t)fmin(1 + share * (double)(count - 1), (double)count - 2);
    axis_space_evenly(values, below_zero + 1, lowest, 0);
    axis_space_evenly(values + below_zero, count - below_zero, 0, top);
    grid->y.count = count;
    grid->y.values = values;
    return true;
}

/* Scales the axis, adds two breakpoints, and rounds all to hundredths, each of which is kept once. */
static void cover_axis(Axis *axis, double scale, double min, double max, double *values)
{
    for (size_t index = 0; index < axis->count; index++)
        values[index] = axis->values[index] * scale;
    values[axis->count] = min;
    values[axis->count + 1] = max;
    sort_numbers(values, axis->count + 2);
    size_t kept = 0;
    for (size_t index = 0; index < axis->count + 2; index++) {
        double rounded = round(values[index] * 100) / 100;
        if (kept == 0 || rounded > values[kept - 1])
            values[kept++] = rounded;
    }
    axis->count = kept;
    axis->values = values;
}

bool grid_cover_range(Grid *grid, const Domain *domain, Arena *arena, Fault *fault)
{
    double *speeds = ARENA_UNSET(arena, double, grid->x.count + 2);
    double *torques = ARENA_UNSET(arena, double, grid->y.count + 2);
    if (arena->failed)
        return fault_no_memory(fault);
    OperatingRange range = operating_range(domain);
    double nm_per_load =
        engine_convert_load(&domain->engine, range.top_rpm, 1, grid->y.input.kind, INPUT_TORQUE);
    cover_axis(&grid->x, 1, range.idle_rpm, range.top_rpm, speeds);
    cover_axis(&grid->y, nm_per_load, 0, range.top_nm, torques);
    grid->y.input = TORQUE;
    return true;
}
