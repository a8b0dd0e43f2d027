/* VECTO's fuel map and full-load curve. VECTO interpolates in triangles and never extrapolates, so the map is
 * padded on all sides after Regulation (EU) 2017/2400, Annex V, Appendix 8. */
#include "estimators/least_squares.h"
#include "formats/write/export.h"
#include "formats/write/points.h"

#include <math.h>

static const double BELOW_IDLE_RPM = 100, ABOVE_TOP_RPM = 500, ABOVE_TOP_TORQUE = 1.1,
                    BELOW_MOTORING_NM = 100;
enum { LINE_POINTS = 3 };
/* VECTO takes no higher speed. */
static const double MAX_RPM = 5000;
/* Of the top speed: over so much, a governor takes the torque to zero. */
static const double RUN_OUT = 0.05;

/* Then VECTO never asks above its limit, even if the bench went there. */
static bool curve_ends_within_limit(const Model *model)
{
    const Curve *curve = &model_domain(model)->engine.full_load;
    return curve->count > 0 && curve->speed_rpm[curve->count - 1] < MAX_RPM;
}

bool vmap_adapt_grid(Grid *grid, const Model *model, Arena *arena, Fault *fault)
{
    if (!simulator_adapt_grid(grid, model, arena, fault) ||
        !grid_cover_range(grid, model_domain(model), arena, fault))
        return false;
    double *speeds = ARENA_UNSET(arena, double, grid->x.count),
           limit = curve_ends_within_limit(model) ? MAX_RPM : INFINITY;
    if (!speeds)
        return fault_no_memory(fault);
    for (size_t x = 0; x < grid->x.count; x++)
        speeds[x] = fmin(grid->x.values[x], limit);
    grid->x = (Axis){grid->x.input, breakpoints_tidy(speeds, grid->x.count), speeds};
    return true;
}

/* A vfld's rows come from the curves, so one cell is enough. */
bool vfld_adapt_grid(Grid *grid, const Model *model, G_GNUC_UNUSED Arena *arena, Fault *fault)
{
    grid->x.count = grid->y.count = 1;
    return export_check_simulator_grid(grid, model, fault) &&
           (model_domain(model)->engine.full_load.count > 0 ||
            fault_set(fault, FAULT_UNUSABLE,
                      "A vfld needs a full-load curve, and the top of part-load data is not one. Upload the "
                      "data set with full_load."));
}

/* A speed above another, but within VECTO's limit if there is room. */
static double speed_above(double speed_rpm, double step_rpm)
{
    return speed_rpm < MAX_RPM ? fmin(speed_rpm + step_rpm, MAX_RPM) : speed_rpm + step_rpm;
}

static void head_append(GString *out, const char *header, double last_rpm, const GPtrArray *comments)
{
    g_string_append_printf(out, "%s\n", header);
    if (last_rpm > MAX_RPM)
        g_string_append_printf(
            out, "# VECTO will not take this file: it goes up to %g r/min and VECTO's limit is %g r/min.\n",
            last_rpm, MAX_RPM);
    for (guint line = 0; line < comments->len; line++)
        g_string_append_printf(out, "# %s\n", (const char *)comments->pdata[line]);
}

static void row_append(GString *out, double speed_rpm, double second, double third)
{
    const double values[] = {speed_rpm, second, third};
    values_append(out, values, COUNT_OF(values), COLUMN_NUMBER, SYNTAX_CSV);
    g_string_append_c(out, '\n');
}

static double hundredths(double value)
{
    return round(value * 100) / 100;
}

/* Along the least-squares line through the top points of the speed `x`, but never downward. */
static double fuel_above_top(const Grid *grid, const double *fuel_g_h, size_t x, double torque_nm)
{
    size_t rows = grid->y.count, count = MIN(rows, LINE_POINTS);
    double fuel[LINE_POINTS];
    for (size_t i = 0; i < count; i++)
        fuel[i] = fuel_g_h[(rows - count + i) * grid->x.count + x];
    StraightLine line = least_squares_line(grid->y.values + rows - count, fuel, count);
    return fmax(line.intercept + line.slope * torque_nm, fuel[count - 1]);
}

/* The grid's column `x`, from below motoring to above the top, written at `speed_rpm`. */
static void speed_append(GString *out, const Map *map, size_t x, double speed_rpm, double bottom_nm)
{
    const Grid *grid = map->grid;
    const double *fuel_g_h = map->fuel->values;
    const Curve *motoring = &model_domain(map->model)->engine.motoring;
    double motoring_nm = fmin(hundredths(curve_torque_nm(motoring, grid->x.values[x])), -1);
    row_append(out, speed_rpm, bottom_nm, 0);
    row_append(out, speed_rpm, motoring_nm, 0);
    for (size_t y = 0; y < grid->y.count; y++) {
        double torque_nm = grid->y.values[y], fuel = fuel_g_h[y * grid->x.count + x];
        if (torque_nm >= 0 || (torque_nm > motoring_nm && fuel > 0))
            row_append(out, speed_rpm, torque_nm, fuel);
    }
    double above_nm = ceil(ABOVE_TOP_TORQUE * grid->y.values[grid->y.count - 1]);
    row_append(out, speed_rpm, above_nm, fuel_above_top(grid, fuel_g_h, x, above_nm));
}

bool map_write_vmap(GString *out, const Map *map, G_GNUC_UNUSED Fault *fault)
{
    const Axis *speeds = &map->grid->x;
    size_t last = speeds->count - 1;
    double lowest_nm = 0, idle_rpm = speeds->values[0],
           last_rpm = hundredths(speed_above(speeds->values[last], ABOVE_TOP_RPM));
    if (curve_ends_within_limit(map->model))
        last_rpm = fmin(last_rpm, MAX_RPM);
    g_autoptr(GPtrArray) comments = export_lines();
    export_add_origin(comments, map);
    export_add_line(comments, "This is an engineering map and not a certified one.");
    export_add_line(
        comments,
        "The first and last speed and each speed's two lowest torques and highest torque are padding.");
    export_add_estimates(comments, map);
    export_add_invalid(comments, map);
    head_append(out, "engine speed [rpm],torque [Nm],fuel consumption [g/h]", last_rpm, comments);

    for (size_t x = 0; x <= last; x++)
        lowest_nm =
            fmin(lowest_nm, curve_torque_nm(&model_domain(map->model)->engine.motoring, speeds->values[x]));
    double bottom_nm = floor(lowest_nm - BELOW_MOTORING_NM);
    if (idle_rpm > 1)
        speed_append(out, map, 0, hundredths(fmax(idle_rpm - BELOW_IDLE_RPM, idle_rpm / 2)), bottom_nm);
    for (size_t x = 0; x <= last; x++)
        speed_append(out, map, x, speeds->values[x], bottom_nm);
    if (last_rpm > speeds->values[last])
        speed_append(out, map, last, last_rpm, bottom_nm);
    return true;
}

/* VECTO interpolates both curves between the rows, and looks above the rated speed for where the power has
 * fallen to 95 % and less. */
bool map_write_vfld(GString *out, const Map *map, G_GNUC_UNUSED Fault *fault)
{
    const Domain *domain = model_domain(map->model);
    const Curve *full_load = &domain->engine.full_load, *motoring = &domain->engine.motoring;
    double idle_rpm = hundredths(operating_range(domain).idle_rpm),
           top_rpm = hundredths(full_load->speed_rpm[full_load->count - 1]);
    bool runs_out = full_load->torque_nm[full_load->count - 1] > 0;
    double last_rpm =
        runs_out ? speed_above(top_rpm, fmin(10 * ceil(RUN_OUT * top_rpm / 10), ABOVE_TOP_RPM)) : top_rpm;
    g_autoptr(GArray) speeds = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_vals(
        speeds,
        (double[]){idle_rpm, isnan(domain->engine.idle_rpm) ? idle_rpm : domain->engine.idle_rpm, last_rpm},
        3);
    g_array_append_vals(speeds, full_load->speed_rpm, (guint)full_load->count);
    g_array_append_vals(speeds, motoring->speed_rpm, (guint)motoring->count);
    double *speed = (double *)speeds->data;
    size_t count = breakpoints_tidy(speed, speeds->len);

    g_autoptr(GPtrArray) comments = export_lines();
    export_add_origin(comments, map);
    export_add_estimates(comments, map);
    if (speed[0] < hundredths(full_load->speed_rpm[0]))
        export_add_line(comments, "Added: below %g r/min the full-load torque is held level down to idle.",
                        full_load->speed_rpm[0]);
    if (runs_out)
        export_add_line(comments,
                        "Added: above %g r/min the full-load torque runs out to zero at %g r/min so that "
                        "VECTO finds N95h.",
                        top_rpm, last_rpm);
    head_append(out, "engine speed [1/min],full load torque [Nm],motoring torque [Nm]", last_rpm, comments);
    for (size_t i = 0; i < count && speed[i] <= hundredths(last_rpm); i++) {
        double left = speed[i] > top_rpm ? fmax(last_rpm - speed[i], 0) / (last_rpm - top_rpm) : 1;
        row_append(out, speed[i], hundredths(left * curve_torque_nm(full_load, speed[i])),
                   hundredths(curve_torque_nm(motoring, speed[i])));
    }
    return true;
}
