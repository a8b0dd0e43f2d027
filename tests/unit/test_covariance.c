/* A model's covariance says what its intervals say, and a prior's errors cancel in a difference from it. */
#include "base/numeric.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

#include <lapacke.h>
#include <stdlib.h>

enum { PROBES = 60 };
static const Context alone = {0};

/* Four speed lines, and a real step at the full load of one. */
static Model *fit_lines(void)
{
    Bench *bench = bench_new(40, 2, 1);
    for (size_t row = 0; row < 40; row++) {
        double speed = 1500 + 1000 * (double)(row % 4), torque = 20 + 18 * floor((double)row / 4);
        bench_set(bench, row, speed, torque, synthetic_fuel(speed, torque) * (row == 37 ? 1.2 : 1));
    }
    Model *model = fit_quickly(bench, method_find("auto"), &alone);
    Fault fault = {0};
    assert_succeeds(model_annotate(model, &bench->data, NULL, (char *[]){"bsfc_g_kwh", NULL}, NULL, &fault),
                    fault);
    bench_free(bench);
    return model;
}

static Model *fit_change(const Model *prior, uint64_t seed)
{
    Bench *bench = bench_new(8, 2, seed);
    Recipe recipe = quick_recipe(method_find("auto"));
    recipe.prior = prior;
    Fault fault = {0};
    Model *model = model_fit(&bench->data, NULL, &recipe, &alone, NULL, &fault);
    assert_succeeds(model, fault);
    bench_free(bench);
    return model;
}

static double trace_of_valid(double covariance[PROBES][PROBES])
{
    double eigenvalue[PROBES], trace = 0;
    assert_int_equal(LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'N', 'L', PROBES, *covariance, PROBES, eigenvalue), 0);
    for (size_t i = 0; i < PROBES; i++)
        trace += eigenvalue[i];
    assert_true(eigenvalue[0] >= -1e-8 * trace);
    return trace;
}

static double check_against_intervals(const Model *model, const Query *at)
{
    double covariance[PROBES][PROBES], noise[PROBES], value[PROBES], high[PROBES];
    Fault fault = {0};
    assert_succeeds(model_covariance(model, 0, false, at, at, *covariance, noise, &fault), fault);
    assert_succeeds(model_predict(model, at, &(Predictions){.value = value, .high = high}, &alone, &fault),
                    fault);
    for (size_t i = 0; i < PROBES; i++)
        assert_near(NORMAL_95 * sqrt(covariance[i][i] + noise[i]) / (high[i] - value[i]), 1, 1e-5);
    return trace_of_valid(covariance);
}

static double unshared(const Model *model, const Model *other, const Query *at)
{
    double covariance[PROBES][PROBES];
    Fault fault = {0};
    assert_succeeds(model_unshared_covariance(model, other, 0, false, at, at, *covariance, &fault), fault);
    return trace_of_valid(covariance);
}

TEST(covariances_agree_with_intervals_and_lose_what_is_shared)
{
    Bench *probes = bench_new(PROBES, 2, 2), *other = bench_new(30, 2, 3);
    Query at = measurements_query(&probes->data);
    Model *former = fit_lines(), *stranger = fit_quickly(other, method_find("auto"), &alone);
    Model *changed = fit_change(former, 4), *sibling = fit_change(former, 5);
    double of_former = check_against_intervals(former, &at),
           of_changed = check_against_intervals(changed, &at);

    assert_near(unshared(former, changed, &at), 0, 0);
    assert_near(unshared(former, stranger, &at) / of_former, 1, 1e-9);
    assert_near(unshared(changed, stranger, &at) / of_changed, 1, 1e-9);
    assert_true(unshared(changed, former, &at) < 0.5 * (of_former + of_changed));
    assert_near(unshared(changed, sibling, &at), unshared(changed, former, &at), 0);

    Model *models[] = {former, stranger, changed, sibling};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        model_free(models[i]);
    bench_free(probes);
    bench_free(other);
}

TEST(a_damaged_model_with_a_prior_is_refused_or_harmless)
{
    Model *former = fit_lines(), *changed = fit_change(former, 4);
    Fault fault = {0};
    size_t size;
    uint8_t *bytes = model_save(changed, &size, &fault);
    assert_succeeds(bytes, fault);
    size_t loaded = 0, trials = 0;
    for (size_t at = 0; at < size; at += 29, trials++) {
        bytes[at] ^= 1U << at % 8;
        Model *model = model_load(bytes, size, &(Fault){0});
        if (model)
            ASK(model, 2000, 100);
        loaded += model != NULL;
        model_free(model);
        bytes[at] ^= 1U << at % 8;
    }
    assert_in_range(loaded, 1, trials - 1);
    free(bytes);
    model_free(former);
    model_free(changed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covariances_agree_with_intervals_and_lose_what_is_shared),
        cmocka_unit_test(a_damaged_model_with_a_prior_is_refused_or_harmless)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
