/* What a calibration comes to over an optimisation's modes. */
#pragma once

#include "engine/answers/optimization.h"

/* The modes as points of the objective's model, with their shares of the cycle's time and of its work. */
typedef struct {
    Query at;
    double *time, *work;
    double *hours_per_kwh; /* of the cycle's work */
    bool idles;            /* a mode does no work */
    bool complete;         /* false if a mode has no allowed point, or none has a load: there is no total */
} ModePoints;

bool modes_place(ModePoints *points, const Optimization *problem, const Optimum *optima, Arena *arena,
                 Fault *fault);
/* A response's mean over the modes: by work if it is given per kWh, else by time. BSFC is all the fuel over
 * all the work. */
LinearSum modes_mean(const ModePoints *points, const Optimization *problem, Output output);

/* Each entry's share of the cycle's time, and its power over the cycle's mean. An entry that has no allowed
 * point has no share. */
bool entries_weigh(const Optimization *problem, const Optimum *optima, double *time, double *power,
                   Fault *fault);
