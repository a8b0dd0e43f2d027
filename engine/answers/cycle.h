/* Sums over a cycle, each of whose samples is taken as a steady state. */
#pragma once

#include "engine/answers/uncertainty.h"

/* How long each sample lasts: half the step on either side of it (the trapezoid rule) or, if it is held,
 * until the next. A time that is missing or runs backwards is refused. */
bool hours_of_trace(const double *time_s, size_t rows, bool hold, double *hours, Fault *fault);
/* Weighted modes share one hour. */
bool hours_of_modes(const double *weight, size_t rows, double *hours, Fault *fault);

typedef struct {
    const Model *model;
    Query at;
    double *running_h, *work_kwh; /* [row]: 0 where the engine stands; positive work only, NaN if unknown */
    double duration_h, total_work_kwh;
    double engine_off_h, overrun_h;
    double no_load_h, outside_h; /* while the engine runs */
    double unreachable_h;        /* NaN without a full-load curve */
} Cycle;

/* Completes a cycle that has its model and its points. The arena owns the arrays. */
bool cycle_measure(Cycle *cycle, const double *hours, const Context *context, Arena *arena, Fault *fault);
/* A rate summed over the hours, a value per kWh over the work, or BSFC's fuel flow over the hours. */
LinearSum cycle_sum(const Cycle *cycle, Output output);

/* The steady-state test cycles of ISO 8178-4, which are also those of the IMO's NOx Technical Code (3.2). */
typedef enum { STANDARD_C1, STANDARD_D2, STANDARD_E2, STANDARD_E3, STANDARD_COUNT } Standard;
enum { MAX_STANDARD_MODES = 8 };

/* NaN is taken from what is known of the engine. */
typedef struct {
    double speed_rpm, power_kw, idle_rpm;
} Rating;

typedef struct {
    size_t count;
    double speed_rpm[MAX_STANDARD_MODES], power_kw[MAX_STANDARD_MODES], weight[MAX_STANDARD_MODES];
} StandardModes;

bool standard_modes(Standard standard, const Domain *domain, Rating rating, StandardModes *modes,
                    Fault *fault);
