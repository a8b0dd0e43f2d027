/* FASTSim's fuel converter: the efficiency at shares of the peak power, along the best operating line. */
#include "formats/write/export.h"
#include "formats/write/json.h"

#include <math.h>

enum { SPEEDS = 200 }; /* BSFC is flat at its least, so a finer search gains under 0.01 % */

/* FASTSim's own. */
static const double POWER_SHARES[] = {0, 0.005, 0.015, 0.04, 0.06, 0.1, 0.14, 0.2, 0.4, 0.6, 0.8, 1};

/* Every speed that is searched, by each power. */
bool fastsim_adapt_grid(Grid *grid, const Model *model, Arena *arena, Fault *fault)
{
    Curve full_load;
    if (!export_check_simulator_grid(grid, model, fault) ||
        !simulator_full_load(model, grid, &full_load, arena, fault))
        return false;
    double *speeds = ARENA_UNSET(arena, double, SPEEDS + full_load.count);
    double *powers = ARENA_UNSET(arena, double, COUNT_OF(POWER_SHARES));
    if (arena->failed)
        return fault_no_memory(fault);
    OperatingRange range = operating_range(model_domain(model));
    axis_space_evenly(speeds, SPEEDS, range.idle_rpm,
                      fmax(fmin(range.top_rpm, full_load.speed_rpm[full_load.count - 1]), range.idle_rpm));
    memcpy(speeds + SPEEDS, full_load.speed_rpm, full_load.count * sizeof *speeds);
    grid->x.count = breakpoints_tidy(speeds, SPEEDS + full_load.count);
    grid->x.values = speeds;
    double peak_kw = 0;
    for (size_t x = 0; x < grid->x.count; x++)
        peak_kw = fmax(peak_kw, power_kw(speeds[x], curve_torque_nm(&full_load, speeds[x])));
    for (size_t y = 0; y < COUNT_OF(POWER_SHARES); y++)
        powers[y] = POWER_SHARES[y] * peak_kw;
    grid->y = (Axis){variable_describe(model_domain(model), INPUT_POWER), COUNT_OF(POWER_SHARES), powers};
    return true;
}

/* Of the speeds that can give the power, the measured one that burns least, or else any that does. */
static size_t best_cell(const Map *map, const Curve *full_load, size_t y)
{
    const Grid *grid = map->grid;
    const double *fuel = map->fuel->values;
    double idle_rpm = operating_range(model_domain(map->model)).idle_rpm;
    size_t best = SIZE_MAX;
    for (size_t x = 0; x < grid->x.count; x++) {
        size_t cell = y * grid->x.count + x;
        double speed = grid->x.values[x];
        if (speed < floor(idle_rpm) || power_kw(speed, curve_torque_nm(full_load, speed)) < grid->y.values[y])
            continue;
        if (best == SIZE_MAX || map->valid[cell] > map->valid[best] ||
            (map->valid[cell] == map->valid[best] && fuel[cell] < fuel[best]))
            best = cell;
    }
    return best == SIZE_MAX ? y * grid->x.count : best;
}

bool map_write_fastsim(GString *out, const Map *map, Fault *fault)
{
    SCRATCH(scratch);
    Curve full_load;
    if (!export_check_heating_value(map, fault) ||
        !simulator_full_load(map->model, map->grid, &full_load, &scratch, fault))
        return false;
    const Grid *grid = map->grid;
    double lhv = model_domain(map->model)->engine.fuel_lhv_mj_kg, kw_per_g_h = lhv / 3600;
    json_t *shares = json_array(), *efficiencies = json_array(), *line = json_array();
    for (size_t y = 0; y < grid->y.count; y++) {
        size_t cell = best_cell(map, &full_load, y);
        double power = grid->y.values[y], speed = grid->x.values[cell % grid->x.count],
               fuel = map->fuel->values[cell];
        json_array_append_new(shares, json_real(POWER_SHARES[y]));
        json_array_append_new(efficiencies, json_number_or_null(power > 0 ? power / (fuel * kw_per_g_h) : 0));
        json_array_append_new(line, json_pack("{sf so sf so sb}", "speed_rpm", speed, "torque_nm",
                                              json_number_or_null(power / power_kw(speed, 1)), "power_kw",
                                              power, "fuel_g_h", json_number_or_null(fuel), "inside",
                                              map->valid[cell] != 0));
    }
    g_autoptr(GPtrArray) lines = export_lines();
    export_add_origin(lines, map);
    export_add_estimates(lines, map);
    g_autoptr(json_t) document = json_pack(
        "{sf so so so sf so so}", "fc_max_kw", grid->y.values[grid->y.count - 1], "fc_pwr_out_perc", shares,
        "fc_eff_map", efficiencies, "idle_fc_kw",
        json_number_or_null(map->fuel->values[best_cell(map, &full_load, 0)] * kw_per_g_h), "fuel_lhv_mj_kg",
        lhv, "operating_line", line, "source", json_names_or_null((char **)lines->pdata));
    json_append(out, document);
    g_string_append_c(out, '\n');
    return true;
}
