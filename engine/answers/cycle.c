#include "engine/answers/cycle.h"

#include <math.h>

static const double SECONDS_PER_HOUR = 3600;

static bool check_times(const double *time_s, size_t rows, Fault *fault)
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
    return (duration_s > 0 && isfinite(duration_s)) ||
           fault_set(fault, FAULT_UNUSABLE, "A cycle needs at least two samples at different times.");
}

static void add_sample(CycleTotals *totals, const Predictions *at, size_t row, double power, double seconds)
{
    totals->fuel_g += at->fuel_g_h[row] * seconds / SECONDS_PER_HOUR;
    totals->work_kwh += power < 0 ? 0 : power * seconds / SECONDS_PER_HOUR;
    totals->overrun_s += power < 0 ? seconds : 0;
    totals->outside_s += (1 - at->inside[row]) * seconds;
    totals->unreachable_s += (1 - at->reachable[row]) * seconds;
}

bool cycle_total(const Model *model, const Query *trace, const double *time_s, CycleTotals *totals,
                 const Context *context, Fault *fault)
{
    const Domain *domain = model_domain(model);
    if (!model_response(model, 0)->is_bsfc || domain->load_input == NO_INPUT)
        return fault_set(fault, FAULT_UNUSABLE,
                         "A cycle needs a model of BSFC with a load among its inputs.");
    size_t rows = trace->rows;
    SCRATCH(scratch);
    Predictions at = {.fuel_g_h = ARENA_UNSET(&scratch, double, rows),
                      .inside = ARENA_UNSET(&scratch, double, rows),
                      .reachable = ARENA_UNSET(&scratch, double, rows)};
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!check_times(time_s, rows, fault) || !model_predict(model, trace, &at, context, fault))
        return false;

    double running_rpm = engine_running_rpm(&domain->engine);
    *totals = (CycleTotals){.duration_s = time_s[rows - 1] - time_s[0]};
    for (size_t row = 0; row < rows; row++) {
        /* The trapezoid rule: a sample stands for half the step on either side of it. */
        double seconds = (time_s[row + 1 < rows ? row + 1 : row] - time_s[row > 0 ? row - 1 : row]) / 2;
        double speed = query_speed_rpm(domain, trace, row);
        if (speed <= 0 || speed < running_rpm)
            totals->engine_off_s += seconds;
        else
            add_sample(totals, &at, row, query_load(domain, trace, row, INPUT_POWER), seconds);
    }
    return isfinite(totals->fuel_g + totals->work_kwh) ||
           fault_set(fault, FAULT_UNUSABLE,
                     "Fuel and work need the engine's power. Give speed_rpm, and for a load in BMEP upload "
                     "the data set with displacement_l.");
}
