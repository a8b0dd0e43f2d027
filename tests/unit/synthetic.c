#include "tests/unit/synthetic.h"

#include "base/random.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double synthetic_fuel(double speed_rpm, double torque_nm)
{
    double friction_nm = 14 + speed_rpm / 400;
    return 205 * power_kw(speed_rpm, torque_nm + friction_nm + torque_nm * torque_nm / 4000);
}

void bench_set(Bench *bench, size_t row, double speed_rpm, double torque_nm, double fuel_g_h)
{
    bench->speed[row] = speed_rpm;
    bench->torque[row] = torque_nm;
    bench->fuel[row] = fuel_g_h;
    bench->bsfc[row] = torque_nm > 0 ? fuel_g_h / power_kw(speed_rpm, torque_nm) : NAN;
}

Bench *bench_new(size_t rows, size_t inputs, uint64_t seed)
{
    Bench *bench = calloc(1, sizeof *bench);
    assert_non_null(bench);
    bench->engine = (Engine){NAN, 4, NAN, 42.7, NAN, {0}, {0}, NAN};
    double **columns[] = {&bench->speed, &bench->torque, &bench->fuel, &bench->bsfc};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        *columns[i] = ARENA_NEW(&bench->arena, double, rows);
    bench->data = (Measurements){.rows = rows,
                                 .inputs = inputs,
                                 .input = {{"speed_rpm", INPUT_SPEED}, {"torque_nm", INPUT_TORQUE}},
                                 .x = {bench->speed, bench->torque},
                                 .target_name = "bsfc_g_kwh",
                                 .target = bench->bsfc,
                                 .target_is_bsfc = true,
                                 .speed_rpm = bench->speed,
                                 .torque_nm = bench->torque,
                                 .fuel_g_h = bench->fuel,
                                 .engine = &bench->engine};
    for (size_t input = 2; input < inputs; input++) {
        snprintf(bench->data.input[input].name, NAME_SIZE, "setting_%zu", input);
        bench->data.x[input] = bench->setting[input] = ARENA_NEW(&bench->arena, double, rows);
    }
    Random random = random_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        double speed = 1000 + 4000 * random_uniform(&random), torque = 20 + 180 * random_uniform(&random);
        double factor = 0.995 + 0.01 * random_uniform(&random);
        for (size_t input = 2; input < inputs; input++) {
            bench->setting[input][row] = random_uniform(&random);
            factor += 0.02 * bench->setting[input][row] / (double)(input * input);
        }
        bench_set(bench, row, speed, torque, factor * synthetic_fuel(speed, torque));
    }
    return bench;
}

void bench_free(Bench *bench)
{
    arena_clear(&bench->arena);
    free(bench);
}

Recipe quick_recipe(const Method *method)
{
    static const struct {
        const char *name;
        double value;
    } quick[] = {{"trees", 12}, {"particles", 3}, {"iterations", 2}, {"epochs", 250}, {"head_epochs", 250}};
    Recipe recipe = {.method = method, .params = method_defaults(method)};
    for (size_t p = 0; p < method->param_count; p++)
        for (size_t i = 0; i < COUNT_OF(quick); i++)
            if (strcmp(method->params[p].name, quick[i].name) == 0)
                recipe.params.at[p].number = quick[i].value;
    return recipe;
}

Model *fit_quickly(const Bench *bench, const Method *method, const Context *context)
{
    Fault fault = {0};
    Recipe recipe = quick_recipe(method);
    Model *model = model_fit(&bench->data, NULL, &recipe, context, NULL, &fault);
    assert_succeeds(model, fault);
    return model;
}

Answer ask(const Model *model, const double *point)
{
    Answer answer;
    Query query = {.rows = 1};
    for (size_t input = 0; input < model_domain(model)->inputs; input++)
        query.x[input] = &point[input];
    Predictions out = {.value = &answer.bsfc,
                       .low = &answer.low,
                       .high = &answer.high,
                       .fuel_g_h = &answer.fuel,
                       .inside = &answer.inside,
                       .reachable = &answer.reachable,
                       .beyond = &answer.beyond};
    Fault fault = {0};
    assert_succeeds(model_predict(model, &query, &out, &(Context){0}, &fault), fault);
    return answer;
}
