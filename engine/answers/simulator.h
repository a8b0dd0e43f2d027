/* What a vehicle simulator needs of a map: all speeds from idle up, and all torques from motoring to full
 * load. The models here are of BSFC, with a speed and a load that converts to torque. */
#pragma once

#include "engine/answers/map.h"

typedef struct {
    double idle_rpm, top_rpm;
    double top_nm; /* the highest of the full-load curve and the measurements */
} OperatingRange;

OperatingRange operating_range(const Domain *domain);

/* The data set's full-load curve, or else the top of the measured region at the grid's fixed values. */
bool simulator_full_load(const Model *model, const Grid *grid, Curve *curve, Arena *arena, Fault *fault);

/* Gives the grid's x `count` round speeds up to the top: from idle, or from where a cycle starts to burn
 * fuel, with idle among them. */
bool grid_span_speeds(Grid *grid, const Domain *domain, size_t count, bool below_idle, Arena *arena,
                      Fault *fault);
/* Gives the grid's y `count` round loads up to the top: from zero, or from the lowest motoring torque, with
 * zero among them. */
bool grid_span_loads(Grid *grid, const Domain *domain, size_t count, bool motoring, Arena *arena,
                     Fault *fault);
/* Turns a grid of speed and any load into one of speed and torque. A power is taken at top speed. */
bool grid_to_torque(Grid *grid, const Domain *domain, Arena *arena, Fault *fault);
/* Rounds a grid of speed and torque to hundredths, and adds the breakpoints that it lacks to reach idle, top
 * speed, zero torque and top torque. */
bool grid_cover_range(Grid *grid, const Domain *domain, Arena *arena, Fault *fault);
