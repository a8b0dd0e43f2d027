/* The engine without load, for every method: what it burns at zero torque, and where under motoring it burns
 * nothing. Loads are in their linear form and fuel is as in Measured, so only the speeds have a unit. */
#pragma once

#include "engine/model/measured.h"

typedef struct {
    Curve idle;       /* fuel at zero load: from idle rows, else where the Willans line meets it */
    Curve motoring;   /* the load at which fuel reaches zero */
    bool is_estimate; /* nothing showed that load */
} NoLoad;

/* For a model that follows fuel. Fails only when `arena` does. */
bool no_load_find(NoLoad *no_load, const Measured *measured, Arena *arena);
/* Where neither a curve nor rows show the motoring load. */
bool no_load_estimate_motoring(NoLoad *no_load, const Measured *measured, Arena *arena);
void no_load_archive(NoLoad *no_load, Archive *archive);

/* `speed_rpm` may be NaN. */
double no_load_idle_fuel(const NoLoad *no_load, double speed_rpm);
/* The share of that fuel that is burnt at a negative load. */
double no_load_share(const NoLoad *no_load, double speed_rpm, double load);
/* Whether a load is clearly below the motoring curve. */
bool no_load_is_beyond(const NoLoad *no_load, double speed_rpm, double load);
