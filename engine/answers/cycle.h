/* Fuel and work over a time trace, each sample taken as a steady state. */
#pragma once

#include "engine/model/model.h"

typedef struct {
    double duration_s, fuel_g;
    double work_kwh; /* positive work only */
    double engine_off_s, overrun_s;
    double outside_s, unreachable_s; /* while the engine runs; the latter is NaN without a full-load curve */
} CycleTotals;

/* `time_s` has a value for each row of the trace; one that is missing or runs backwards is refused. */
bool cycle_total(const Model *model, const Query *trace, const double *time_s, CycleTotals *totals,
                 const Context *context, Fault *fault);
