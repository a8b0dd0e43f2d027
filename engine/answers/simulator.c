#include "engine/answers/simulator.h"

#include "engine/answers/breakpoints.h"

#include <math.h>
#include <string.h>

static const Input TORQUE = {.name = "torque_nm", .kind = INPUT_TORQUE, .unit = "Nm"};

/* Where the top of the measured region is looked for: to 0.2 % of the top torque, at more speeds than a bench
 * has. */
enum { TOP_SPEEDS = 41, TOP_TORQUES = 501 };

/* Fuel flow has a kink at the motoring curve, and some methods bend it sharply at light load, where a cycle
 * spends most of its time. From so many rows on, a table can spare more for both: overrun gets them by the
 * root of its range, and the steps under load grow from a tenth of the mean one. */
enum { GRADED_FROM = 35 };
static const double FIRST_STEP = 0.1;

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

bool simulator_full_load(const Model *model, const Grid *grid, Curve *curve, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(model);
    *curve = domain->engine.full_load;
    if (curve->count > 0)
        return true;
    double speeds[TOP_SPEEDS], torques[TOP_TORQUES], top_nm = domain->max_load[INPUT_TORQUE];
    axis_space_evenly(speeds, TOP_SPEEDS, domain->min[domain->speed_input], domain->max[domain->speed_input]);
    axis_space_evenly(torques, TOP_TORQUES, 0, top_nm);
    Grid scan = *grid;
    scan.x = (Axis){grid->x.input, breakpoints_tidy(speeds, TOP_SPEEDS), speeds};
    scan.y = (Axis){TORQUE, TOP_TORQUES, torques};
    SCRATCH(scratch);
    Predictions cells = {.inside = ARENA_UNSET(&scratch, double, grid_cells(&scan))};
    *curve = curve_with_room(TOP_SPEEDS, arena);
    if (scratch.failed || arena->failed)
        return fault_no_memory(fault);
    if (!map_predict(model, &scan, false, &cells, &(Context){0}, fault))
        return false;
    for (size_t x = 0; x < scan.x.count; x++) {
        size_t y = TOP_TORQUES - 1;
        while (y > 0 && cells.inside[y * scan.x.count + x] == 0)
            y--;
        if (y > 0)
            curve_append(curve, speeds[x], torques[y]);
    }
    if (curve->count == 0)
        curve_append(curve, speeds[scan.x.count - 1], top_nm);
    return true;
}

bool grid_span_speeds(Grid *grid, const Domain *domain, size_t count, bool below_idle, Arena *arena,
                      Fault *fault)
{
    double *values = ARENA_UNSET(arena, double, count);
    if (!values)
        return fault_no_memory(fault);
    OperatingRange range = operating_range(domain);
    double idle = range.idle_rpm, top = range.top_rpm;
    range_round(&idle, &top, true);
    double lowest = below_idle ? fmin(idle, floor(engine_running_rpm(&domain->engine))) : idle;
    size_t below = lowest < idle ? (size_t)fmin(1 + (idle - lowest) / (top - lowest) * (double)(count - 1),
                                                (double)count - 1 - (idle < top))
                                 : 0;
    axis_space_roundly(values, below + 1, lowest, idle);
    if (idle < top)
        axis_space_roundly(values + below, count - below, idle, top);
    grid->x.count = idle < top ? count : below + 1;
    grid->x.values = values;
    return true;
}

bool grid_span_loads(Grid *grid, const Domain *domain, size_t count, bool motoring, Arena *arena,
                     Fault *fault)
{
    double *values = ARENA_UNSET(arena, double, count);
    if (!values)
        return fault_no_memory(fault);
    OperatingRange range = operating_range(domain);
    double load_per_nm =
        engine_convert_load(&domain->engine, range.top_rpm, 1, INPUT_TORQUE, grid->y.input.kind);
    double top = range.top_nm * load_per_nm, lowest = motoring ? -MIN_OVERRUN * top : 0;
    for (size_t x = 0; motoring && x < grid->x.count; x++)
        lowest = fmin(lowest, curve_torque_nm(&domain->engine.motoring, grid->x.values[x]) * load_per_nm);
    range_round(&lowest, &top, true);
    bool graded = count >= GRADED_FROM;
    double overrun = graded ? sqrt(-lowest) / (sqrt(-lowest) + sqrt(top)) : lowest / (lowest - top);
    size_t below_zero = motoring ? (size_t)fmin(1 + overrun * (double)(count - 1), (double)count - 2) : 0;
    axis_space_roundly(values, below_zero + 1, lowest, 0);
    if (graded)
        axis_grade_roundly(values + below_zero, count - below_zero, top, FIRST_STEP);
    else
        axis_space_roundly(values + below_zero, count - below_zero, 0, top);
    grid->y.count = count;
    grid->y.values = values;
    return true;
}

bool grid_to_torque(Grid *grid, const Domain *domain, Arena *arena, Fault *fault)
{
    double *torques = ARENA_UNSET(arena, double, grid->y.count), top_rpm = operating_range(domain).top_rpm;
    if (!torques)
        return fault_no_memory(fault);
    for (size_t y = 0; y < grid->y.count; y++)
        torques[y] = engine_convert_load(&domain->engine, top_rpm, grid->y.values[y], grid->y.input.kind,
                                         INPUT_TORQUE);
    grid->y = (Axis){TORQUE, grid->y.count, torques};
    return true;
}

/* Adds the ends that the axis does not reach, and a `min` of zero in any case. */
static bool cover_axis(Axis *axis, double min, double max, Arena *arena)
{
    double *values = ARENA_UNSET(arena, double, axis->count + 2);
    if (!values)
        return false;
    memcpy(values, axis->values, axis->count * sizeof *values);
    values[axis->count] = min == 0 ? 0 : fmin(min, values[0]);
    values[axis->count + 1] = fmax(max, values[axis->count - 1]);
    *axis = (Axis){axis->input, breakpoints_tidy(values, axis->count + 2), values};
    return true;
}

bool grid_cover_range(Grid *grid, const Domain *domain, Arena *arena, Fault *fault)
{
    OperatingRange range = operating_range(domain);
    return (cover_axis(&grid->x, range.idle_rpm, range.top_rpm, arena) &&
            cover_axis(&grid->y, 0, range.top_nm, arena)) ||
           fault_no_memory(fault);
}
