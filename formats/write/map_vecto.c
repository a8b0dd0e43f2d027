/* VECTO's fuel map and full-load curve. VECTO interpolates in triangles and never extrapolates, so the map is
 * padded on all sides after Regulation (EU) 2017/2400, Annex V, Appendix 8. */
#include "engine/answers/simulator.h"
#include "estimators/least_squares.h"
#include "formats/write/export.h"
#include "formats/write/points.h"

#include <math.h>

static const double BELOW_IDLE_RPM = 100, ABOVE_TOP_RPM = 500, ABOVE_TOP_TORQUE = 1.1,
                    BELOW_MOTORING_NM = 100;
enum { LINE_POINTS = 3 };

static bool check_grid(const Grid *grid, const Model *model, Fault *fault)
{
    return grid_suits_simulators(grid, model) ||
           fault_set(fault, FAULT_UNUSABLE,
                     "VECTO's files need a model of BSFC over speed and load, with speed_rpm as x and the "
                     "load as y. A load in BMEP needs a data set with displacement_l.");
}

bool vmap_adapt_grid(Grid *grid, const Model *model, Arena *arena, Fault *fault)
{
    return check_grid(grid, model, fault) && grid_cover_range(grid, model_domain(model), arena, fault);
}

bool vfld_adapt_grid(Grid *grid, const Model *model, G_GNUC_UNUSED Arena *arena, Fault *fault)
{
    if (!check_grid(grid, model, fault))
        return false;
    const Curve *curve = &model_domain(model)->engine.full_load;
    grid->x.count = curve->count;
    grid->x.values = curve->speed_rpm;
    grid->y.count = 1;
    return curve->count > 0 ||
           fault_set(fault, FAULT_UNUSABLE,
                     "A vfld needs a full-load curve, and the top of part-load data is not one. Upload the "
                     "data set with full_load.");
}

static void head_append(GString *out, const char *header, const Map *map, GPtrArray *comments)
{
    g_string_append_printf(out, "%s\n", header);
    if (model_domain(map->model)->motoring_is_estimate)
        g_ptr_array_add(comments,
                        g_strdup("No motoring curve was measured: the motoring torque is estimated as "
                                 "where the model's fuel flow at light load runs down to zero."));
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
static void speed_append(GString *out, const Map *map, size_t x, double speed_rpm, double motoring_nm,
                         double bottom_nm)
{
    const Grid *grid = map->grid;
    const double *fuel_g_h = table_numbers(map->layers, "fuel_g_h");
    motoring_nm = fmin(hundredths(motoring_nm), -1);
    row_append(out, speed_rpm, bottom_nm, 0);
    row_append(out, speed_rpm, motoring_nm, 0);
    for (size_t y = 0; y < grid->y.count; y++) {
        double torque_nm = grid->y.values[y], fuel = fuel_g_h[y * grid->x.count + x];
        /* Where the model knows nothing of motoring, the line to the motoring torque stands in. */
        if (torque_nm >= 0 || (torque_nm > motoring_nm && fuel > 0))
            row_append(out, speed_rpm, torque_nm, fuel);
    }
    double above_nm = ceil(ABOVE_TOP_TORQUE * grid->y.values[grid->y.count - 1]);
    row_append(out, speed_rpm, above_nm, fuel_above_top(grid, fuel_g_h, x, above_nm));
}

bool map_write_vmap(GString *out, const Map *map, Fault *fault)
{
    g_autofree double *motoring_nm = export_motoring_nm(map, fault);
    if (!motoring_nm)
        return false;
    const Axis *speeds = &map->grid->x;
    size_t last = speeds->count - 1;
    g_autoptr(GPtrArray) comments = export_origin(map);
    g_ptr_array_add(comments, g_strdup("This is an engineering map and not a certified one."));
    g_ptr_array_add(comments, g_strdup("The first and last speed and each speed's two lowest torques and "
                                       "highest torque are padding."));
    if (model_domain(map->model)->engine.full_load.count == 0)
        g_ptr_array_add(
            comments,
            g_strdup("There is no full-load curve: it is padded from the highest measured torques."));
    export_list_invalid(comments, map);
    head_append(out, "engine speed [rpm],torque [Nm],fuel consumption [g/h]", map, comments);

    double lowest_nm = 0, idle_rpm = speeds->values[0];
    for (size_t x = 0; x <= last; x++)
        lowest_nm = fmin(lowest_nm, motoring_nm[x]);
    double bottom_nm = floor(lowest_nm - BELOW_MOTORING_NM);
    if (idle_rpm > 1)
        speed_append(out, map, 0, hundredths(fmax(idle_rpm - BELOW_IDLE_RPM, idle_rpm / 2)), motoring_nm[0],
                     bottom_nm);
    for (size_t x = 0; x <= last; x++)
        speed_append(out, map, x, speeds->values[x], motoring_nm[x], bottom_nm);
    speed_append(out, map, last, hundredths(speeds->values[last] + ABOVE_TOP_RPM), motoring_nm[last],
                 bottom_nm);
    return true;
}

bool map_write_vfld(GString *out, const Map *map, Fault *fault)
{
    g_autofree double *motoring_nm = export_motoring_nm(map, fault);
    if (!motoring_nm)
        return false;
    g_autoptr(GPtrArray) comments = export_origin(map);
    head_append(out, "engine speed [1/min],full load torque [Nm],motoring torque [Nm]", map, comments);
    for (size_t x = 0; x < map->grid->x.count; x++) {
        double speed_rpm = map->grid->x.values[x];
        row_append(out, speed_rpm, curve_torque_nm(&model_domain(map->model)->engine.full_load, speed_rpm),
                   hundredths(motoring_nm[x]));
    }
    return true;
}
