#include "engine/engine.h"

#include <math.h>

/* How much of a form of the load one Nm is. */
static double load_per_nm(const Engine *engine, double speed_rpm, InputKind kind)
{
    switch (kind) {
    case INPUT_POWER:
        return power_kw(speed_rpm, 1);
    case INPUT_BMEP:
        return M_PI * engine->strokes / (engine->displacement_l * 100);
    default:
        return 1;
    }
}

double engine_convert_load(const Engine *engine, double speed_rpm, double load, InputKind from, InputKind to)
{
    if (from == to)
        return load;
    return load / load_per_nm(engine, speed_rpm, from) * load_per_nm(engine, speed_rpm, to);
}

double engine_efficiency(const Engine *engine, double bsfc_g_kwh)
{
    return 3600 / (bsfc_g_kwh * engine->fuel_lhv_mj_kg);
}

Curve curve_with_room(size_t points, Arena *arena)
{
    return (Curve){0, ARENA_UNSET(arena, double, points), ARENA_UNSET(arena, double, points)};
}

void curve_append(Curve *curve, double speed_rpm, double torque_nm)
{
    curve->speed_rpm[curve->count] = speed_rpm;
    curve->torque_nm[curve->count++] = torque_nm;
}

void curve_archive(Curve *curve, Archive *archive)
{
    archive_count(archive, &curve->count, 0, SIZE_MAX);
    ARCHIVE_ARRAY(archive, curve->speed_rpm, curve->count);
    ARCHIVE_ARRAY(archive, curve->torque_nm, curve->count);
}

double engine_running_rpm(const Engine *engine)
{
    const double cranking_rpm = 300; /* what a starter reaches; large engines idle little above it */
    return fmin(cranking_rpm, engine->idle_rpm / 2);
}

void engine_archive(Engine *engine, Archive *archive)
{
    ARCHIVE_VALUE(archive, engine->displacement_l);
    ARCHIVE_VALUE(archive, engine->strokes);
    ARCHIVE_VALUE(archive, engine->fuel_density_kg_l);
    ARCHIVE_VALUE(archive, engine->fuel_lhv_mj_kg);
    ARCHIVE_VALUE(archive, engine->idle_rpm);
    curve_archive(&engine->full_load, archive);
    curve_archive(&engine->motoring, archive);
    if (archive->loading)
        engine->rated_power_kw = NAN;
}

double curve_torque_nm(const Curve *curve, double speed_rpm)
{
    if (curve->count == 0 || isnan(speed_rpm))
        return NAN;
    const double *speed = curve->speed_rpm, *torque = curve->torque_nm;
    size_t below = 0, above = curve->count - 1;
    if (speed_rpm <= speed[below])
        return torque[below];
    if (speed_rpm >= speed[above])
        return torque[above];
    while (above - below > 1) {
        size_t middle = below + (above - below) / 2;
        *(speed[middle] <= speed_rpm ? &below : &above) = middle;
    }
    double share = (speed_rpm - speed[below]) / (speed[above] - speed[below]);
    return torque[below] + share * (torque[above] - torque[below]);
}
