/* A synthetic engine's measurements, and a model's answer at one point, for the tests of models. */
#pragma once

#include "engine/model/model.h"

typedef struct {
    Arena arena;
    Engine engine;
    Measurements data;
    double *speed, *torque, *fuel, *bsfc, *setting[MAX_INPUTS]; /* settings are the inputs from 2 on */
} Bench;

/* Fuel flow in g/h: a Willans line with a little curvature. */
double synthetic_fuel(double speed_rpm, double torque_nm);

/* Scattered points with 0.3 % of noise. The inputs are speed, torque and `inputs` - 2 settings. */
Bench *bench_new(size_t rows, size_t inputs, uint64_t seed);
/* Replaces a row. BSFC follows. */
void bench_set(Bench *bench, size_t row, double speed_rpm, double torque_nm, double fuel_g_h);
void bench_free(Bench *bench);

/* The method's defaults, with the parameters that only buy accuracy with time turned down. */
Recipe quick_recipe(const Method *method);
/* Fails the test if the fit does. */
Model *fit_quickly(const Bench *bench, const Method *method, const Context *context);

typedef struct {
    double bsfc, low, high, fuel, inside, reachable, beyond;
} Answer;

/* `point` has the model's inputs. */
Answer ask(const Model *model, const double *point);
#define ASK(model, ...) ask(model, (const double[MAX_INPUTS]){__VA_ARGS__})
