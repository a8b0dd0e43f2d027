/* What is known of an engine besides its measurements, and the identities between its quantities. */
#pragma once

#include "base/archive.h"

/* What an input is to the physics. The last three are forms of the load. */
typedef enum { INPUT_OTHER, INPUT_SPEED, INPUT_TORQUE, INPUT_POWER, INPUT_BMEP } InputKind;

typedef struct {
    size_t count;      /* 0 if there is no curve */
    double *speed_rpm; /* strictly rising */
    double *torque_nm;
} Curve;

/* NaN stands for unknown, here and in all that follows from it. */
typedef struct {
    double displacement_l, strokes, fuel_density_kg_l, fuel_lhv_mj_kg, idle_rpm;
    Curve full_load, motoring;
    double rated_power_kw;
} Engine;

static inline bool kind_is_load(InputKind kind)
{
    return kind >= INPUT_TORQUE;
}

static inline double power_kw(double speed_rpm, double torque_nm)
{
    return speed_rpm * torque_nm * (3.14159265358979323846 / 30000);
}

/* The load in another of its forms. */
double engine_convert_load(const Engine *engine, double speed_rpm, double load, InputKind from, InputKind to);
/* Efficiency (0 to 1) from BSFC, and equally BSFC from efficiency. */
double engine_efficiency(const Engine *engine, double bsfc_g_kwh);
/* Below this speed an engine stands or is being cranked, and burns nothing. */
double engine_running_rpm(const Engine *engine);
/* All that release 1.0.0 stored, which is not the rated power. */
void engine_archive(Engine *engine, Archive *archive);

/* An empty curve, to which so many points can be appended. */
Curve curve_with_room(size_t points, Arena *arena);
void curve_append(Curve *curve, double speed_rpm, double torque_nm);
void curve_archive(Curve *curve, Archive *archive);
/* Linear between the curve's points and level beyond its ends; NaN if there is no curve. */
double curve_torque_nm(const Curve *curve, double speed_rpm);
