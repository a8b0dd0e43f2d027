/* What a vehicle simulator needs of a map: all speeds from idle up, and all torques from motoring to full
 * load. The models here are of BSFC, with a speed and a load that converts to torque. */
#pragma once

#include "engine/answers/map.h"

typedef struct {
    double idle_rpm, top_rpm;
    double top_nm; /* the highest of the full-load curve and the measurements */
} OperatingRange;

OperatingRange operating_range(const Domain *domain);

/* Gives the grid's y `count` loads from the lowest motoring torque to the top, with zero among them. */
bool grid_span_loads(Grid *grid, const Model *model, size_t count, Arena *arena, Fault *fault);

/* Turns a grid of speed and any load into one of speed and torque in whole hundredths, and adds the
 * breakpoints that it lacks to reach idle, top speed, zero torque and top torque. */
bool grid_cover_range(Grid *grid, const Domain *domain, Arena *arena, Fault *fault);
