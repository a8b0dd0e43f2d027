#include "engine/answers/cycle.h"

#include "base/numeric.h"

static const double SECONDS_PER_HOUR = 3600;

bool hours_of_trace(const double *time_s, size_t rows, bool hold, double *hours, Fault *fault)
{
    for (size_t row = 0; row < rows; row++) {
        if (!isfinite(time_s[row]))
            return fault_in_cell(fault, FAULT_UNUSABLE, row + 1, "time_s",
                                 "Row %zu has no time. Fill it in, or leave the row out.", row + 1);
        if (row > 0 && time_s[row] < time_s[row - 1])
            return fault_in_cell(fault, FAULT_UNUSABLE, row + 1, "time_s",
                                 "Time runs backwards at row %zu, from %g s to %g s. Sort the rows by time.",
                                 row + 1, time_s[row - 1], time_s[row]);
    }
    double duration_s = rows > 0 ? time_s[rows - 1] - time_s[0] : 0;
    if (!(duration_s > 0 && isfinite(duration_s)))
        return fault_set(fault, FAULT_UNUSABLE, "A cycle needs at least two samples at different times.");
    for (size_t row = 0; row < rows; row++) {
        double before = row > 0 ? time_s[row] - time_s[row - 1] : 0;
        double after = row + 1 < rows ? time_s[row + 1] - time_s[row] : hold ? before : 0;
        hours[row] = (hold ? after : (before + after) / 2) / SECONDS_PER_HOUR;
    }
    return true;
}

bool hours_of_modes(const double *weight, size_t rows, double *hours, Fault *fault)
{
    double total = 0;
    for (size_t row = 0; row < rows; row++) {
        if (!(weight[row] >= 0))
            return fault_in_cell(fault, FAULT_UNUSABLE, row + 1, "weight",
                                 "Row %zu needs a weight of 0 or more.", row + 1);
        total += weight[row];
    }
    for (size_t row = 0; row < rows; row++)
        hours[row] = weight[row] / total;
    return (total > 0 && isfinite(total)) ||
           fault_in_cell(fault, FAULT_UNUSABLE, 0, "weight", "The weights must add up to a number above 0.");
}

bool cycle_measure(Cycle *cycle, const double *hours, const Context *context, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(cycle->model);
    size_t rows = cycle->at.rows;
    /* The region's flags borrow the arrays that they turn into. */
    const Predictions region = {.inside = ARENA_UNSET(arena, double, rows),
                                .reachable = ARENA_UNSET(arena, double, rows)};
    if (arena->failed)
        return fault_no_memory(fault);
    if (!model_predict(cycle->model, &cycle->at, &region, context, fault))
        return false;
    *cycle = (Cycle){
        .model = cycle->model, .at = cycle->at, .running_h = region.inside, .work_kwh = region.reachable};
    double running_rpm = engine_running_rpm(&domain->engine);
    for (size_t row = 0; row < rows; row++) {
        double speed = query_speed_rpm(domain, &cycle->at, row);
        double power = query_load(domain, &cycle->at, row, INPUT_POWER);
        double running = speed <= 0 || speed < running_rpm ? 0 : hours[row];
        cycle->duration_h += hours[row];
        cycle->engine_off_h += hours[row] - running;
        cycle->overrun_h += power < 0 ? running : 0;
        cycle->no_load_h += power <= 0 ? running : 0;
        cycle->outside_h += (1 - region.inside[row]) * running;
        cycle->unreachable_h += running > 0 ? (1 - region.reachable[row]) * running : 0;
        cycle->running_h[row] = running;
        cycle->work_kwh[row] = power < 0 || running == 0 ? 0 : power * running;
        cycle->total_work_kwh += cycle->work_kwh[row];
    }
    return true;
}

LinearSum cycle_sum(const Cycle *cycle, Output output)
{
    bool is_bsfc = output_response(output)->is_bsfc;
    return (LinearSum){output, is_bsfc, cycle->at,
                       output.per_work && !is_bsfc ? cycle->work_kwh : cycle->running_h};
}

/* Speeds are shares of the rated speed, but for C1's own two. Loads are shares of the rated power, and at the
 * intermediate speed of full load there. */
enum { INTERMEDIATE = -1, IDLE = -2 };
static const struct {
    double speed, load, weight;
} STANDARDS[STANDARD_COUNT][MAX_STANDARD_MODES] = {
    [STANDARD_C1] = {{1, 1, 0.15},
                     {1, 0.75, 0.15},
                     {1, 0.5, 0.15},
                     {1, 0.1, 0.1},
                     {INTERMEDIATE, 1, 0.1},
                     {INTERMEDIATE, 0.75, 0.1},
                     {INTERMEDIATE, 0.5, 0.1},
                     {IDLE, 0, 0.15}},
    [STANDARD_D2] = {{1, 1, 0.05}, {1, 0.75, 0.25}, {1, 0.5, 0.3}, {1, 0.25, 0.3}, {1, 0.1, 0.1}},
    [STANDARD_E2] = {{1, 1, 0.2}, {1, 0.75, 0.5}, {1, 0.5, 0.15}, {1, 0.25, 0.15}},
    [STANDARD_E3] = {{1, 1, 0.2}, {0.91, 0.75, 0.5}, {0.8, 0.5, 0.15}, {0.63, 0.25, 0.15}},
};

/* The intermediate speed is that of the highest torque, kept within these shares of the rated speed. */
static const double MIN_INTERMEDIATE = 0.6, MAX_INTERMEDIATE = 0.75;

/* The lowest speed at which a curve's power, or its torque, is highest; NaN if there is no curve. */
static double peak_speed_rpm(const Curve *curve, bool of_power)
{
    double highest = 0, speed_rpm = NAN;
    for (size_t point = 0; point < curve->count; point++) {
        double value = curve->torque_nm[point] * (of_power ? curve->speed_rpm[point] : 1);
        if (value > highest) {
            highest = value;
            speed_rpm = curve->speed_rpm[point];
        }
    }
    return speed_rpm;
}

static double or_else(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

bool standard_modes(Standard standard, const Domain *domain, Rating rating, StandardModes *modes,
                    Fault *fault)
{
    const Curve *curve = &domain->engine.full_load;
    double rated_rpm =
        or_else(rating.speed_rpm, or_else(domain->fixed_speed_rpm, peak_speed_rpm(curve, true)));
    double full_load_kw = power_kw(rated_rpm, curve_torque_nm(curve, rated_rpm));
    double rated_kw = or_else(rating.power_kw, or_else(domain->engine.rated_power_kw, full_load_kw));
    double idle_rpm = or_else(rating.idle_rpm, domain->engine.idle_rpm);
    bool needs_speed =
        domain->speed_input != NO_INPUT || domain_load_form(domain) != INPUT_POWER || standard == STANDARD_E3;
    if (isnan(rated_kw) || (needs_speed && isnan(rated_rpm)))
        return fault_in_member(fault, isnan(rated_kw) ? "/rated_power_kw" : "/rated_speed_rpm",
                               "A standard's modes follow from the engine's rating, which is unknown. Give "
                               "rated_power_kw and rated_speed_rpm, or upload the data set with full_load.");
    if (standard == STANDARD_C1 && (curve->count == 0 || isnan(idle_rpm)))
        return fault_in_member(fault, "/standard",
                               "C1 needs the full-load curve and the idle speed. Upload the data set with "
                               "full_load and idle_rpm, or send the modes with their weights.");
    double intermediate_rpm =
        clamp(peak_speed_rpm(curve, false), MIN_INTERMEDIATE * rated_rpm, MAX_INTERMEDIATE * rated_rpm);
    double intermediate_kw = power_kw(intermediate_rpm, curve_torque_nm(curve, intermediate_rpm));
    size_t mode = 0;
    for (; mode < MAX_STANDARD_MODES && STANDARDS[standard][mode].weight > 0; mode++) {
        double speed = STANDARDS[standard][mode].speed;
        modes->speed_rpm[mode] = speed == IDLE           ? idle_rpm
                                 : speed == INTERMEDIATE ? intermediate_rpm
                                                         : speed * rated_rpm;
        modes->power_kw[mode] =
            STANDARDS[standard][mode].load * (speed == INTERMEDIATE ? intermediate_kw : rated_kw);
        modes->weight[mode] = STANDARDS[standard][mode].weight;
    }
    modes->count = mode;
    return true;
}
