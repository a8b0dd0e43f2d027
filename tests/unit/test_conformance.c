/* What every registered method must do. A new method is tested here by being in the registry. */
#include "base/memory.h"
#include "base/random.h"
#include "base/thread_pool.h"
#include "engine/model/training.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONFORMS(name) static void name(const Method *method)

enum { ROWS = 90, PROBES = 2 * PREDICT_BLOCK + 3 };
static const Context alone = {0};

typedef struct {
    double value[PROBES], low[PROBES], high[PROBES], fuel[PROBES], inside[PROBES];
} Answers;

static Answers answers_of(const Model *model, const Bench *probes, const Context *context)
{
    Answers answers;
    Predictions out = {.value = answers.value,
                       .low = answers.low,
                       .high = answers.high,
                       .fuel_g_h = answers.fuel,
                       .inside = answers.inside};
    Fault fault = {0};
    assert_succeeds(model_predict_rows(model, &probes->data, NULL, &out, context, &fault), fault);
    return answers;
}

static void *saved(const Model *model, size_t *size)
{
    Fault fault = {0};
    void *bytes = model_save(model, size, &fault);
    assert_succeeds(bytes, fault);
    return bytes;
}

CONFORMS(its_table_is_sound)
{
    assert_true(method->help && method->version > 0 && method->param_count <= MAX_PARAMS);
    assert_true(method->holds_out || !method->finds_outliers);
    for (const Param *param = method->params; param != NULL && param < method->params + method->param_count;
         param++) {
        assert_non_null(param->help);
        if (param->type == PARAM_INTEGER || param->type == PARAM_REAL)
            assert_true(param->min <= param->default_value.number &&
                        param->default_value.number <= param->max && isfinite(param->max));
    }
    Params params = method_defaults(method);
    Cost small = method->cost(100, 100, 2, &params), large = method->cost(100000, 100000, 2, &params);
    assert_true(small.bytes > 0 && small.seconds > 0 && large.bytes >= small.bytes &&
                large.seconds > small.seconds);
}

CONFORMS(it_learns_a_map)
{
    Bench *bench = bench_new(ROWS, 2, 1), *probes = bench_new(PROBES, 2, 2);
    Model *model = fit_quickly(bench, method, &alone);
    Answers answers = answers_of(model, probes, &alone);
    Metrics metrics = metrics_compare(probes->bsfc, answers.value, PROBES);
    assert_near(metrics.mape_pct, 0, 4);
    assert_near(metrics.r2, 1, 0.3);
    for (size_t i = 0; i < PROBES; i++) {
        assert_near(answers.fuel[i], answers.value[i] * power_kw(probes->speed[i], probes->torque[i]), 1e-6);
        assert_true(method->has_margin
                        ? answers.low[i] < answers.value[i] && answers.value[i] < answers.high[i]
                        : isnan(answers.low[i]) && isnan(answers.high[i]));
    }
    model_free(model);
    bench_free(bench);
    bench_free(probes);
}

CONFORMS(it_is_finite_and_possible_anywhere)
{
    const double far[] = {0, 1e-300, 1e-3, 1, 300, 7000, 1e6, 1e30, DBL_MAX};
    Bench *bench = bench_new(ROWS, 2, 3);
    Model *model = fit_quickly(bench, method, &alone);
    for (size_t n = 0; n < COUNT_OF(far); n++) {
        for (size_t t = 0; t < COUNT_OF(far); t++) {
            Answer answer = ASK(model, far[n], far[t]);
            assert_true(isfinite(answer.fuel) && answer.fuel >= 0 && answer.inside == 0);
            if (n == 0 || t == 0)
                assert_true(isnan(answer.bsfc));
            else
                assert_true(isfinite(answer.bsfc) &&
                            engine_efficiency(&bench->engine, answer.bsfc) <= 0.55001);
            assert_false(answer.low <= 0 || answer.low > answer.bsfc || answer.high < answer.bsfc);
            double overrun = ASK(model, far[n], -far[t]).fuel;
            assert_true(overrun >= 0 && overrun <= (far[t] < 300 ? ASK(model, far[n], 0).fuel : 0));
        }
    }
    model_free(model);
    bench_free(bench);
}

CONFORMS(threads_change_no_bit)
{
    Threads *pool = thread_pool_new(4);
    Context one = {.seed = 7}, many = {.seed = 7, .threads = pool};
    Bench *bench = bench_new(300, 2, 4), *probes = bench_new(PROBES, 2, 5);
    Model *serial = fit_quickly(bench, method, &one), *parallel = fit_quickly(bench, method, &many);
    size_t size, other_size;
    void *bytes = saved(serial, &size), *other_bytes = saved(parallel, &other_size);
    assert_int_equal(size, other_size);
    assert_true(memcmp(bytes, other_bytes, size) == 0);
    Answers expected = answers_of(serial, probes, &one), actual = answers_of(parallel, probes, &many);
    assert_memory_equal(&actual, &expected, sizeof expected);
    free(bytes);
    free(other_bytes);
    model_free(serial);
    model_free(parallel);
    bench_free(bench);
    bench_free(probes);
    thread_pool_free(pool);
}

CONFORMS(a_batch_is_its_single_points)
{
    Bench *bench = bench_new(ROWS, 2, 6), *probes = bench_new(PROBES, 2, 7);
    Model *model = fit_quickly(bench, method, &alone);
    Answers batch = answers_of(model, probes, &alone);
    for (size_t i = 0; i < PROBES; i++) {
        Answer single = ASK(model, probes->speed[i], probes->torque[i]);
        assert_near(single.bsfc, batch.value[i], 1e-9 * single.bsfc);
        if (method->has_margin)
            assert_near(single.high, batch.high[i], 1e-7 * single.high);
    }
    model_free(model);
    bench_free(bench);
    bench_free(probes);
}

CONFORMS(it_loads_as_it_was_saved)
{
    Bench *bench = bench_new(ROWS, 2, 8), *probes = bench_new(PROBES, 2, 9);
    Model *model = fit_quickly(bench, method, &alone);
    Answers expected = answers_of(model, probes, &alone);
    size_t size, size_again;
    void *bytes = saved(model, &size);
    model_free(model);
    bench_free(bench);
    Fault fault = {0};
    assert_succeeds(model = model_load(bytes, size, &fault), fault);
    Answers actual = answers_of(model, probes, &alone);
    assert_memory_equal(&actual, &expected, sizeof expected);
    void *again = saved(model, &size_again);
    assert_true(size == size_again && memcmp(bytes, again, size) == 0);
    free(bytes);
    free(again);
    model_free(model);
    bench_free(probes);
}

CONFORMS(a_damaged_archive_is_refused_or_harmless)
{
    enum { TRIALS = 300 };
    Bench *bench = bench_new(12, 2, 10);
    Model *model = fit_quickly(bench, method, &alone);
    size_t size;
    uint8_t *bytes = saved(model, &size);
    model_free(model);
    Random random = random_stream(11, 0);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        Fault fault = {0};
        assert_null(model_load(bytes, trial * (size - 1) / (TRIALS - 1), &fault));
        assert_int_not_equal(fault.kind, FAULT_NONE);
        size_t at = random_below(&random, trial % 2 && size > 2000 ? 2000 : size);
        uint8_t flip = (uint8_t)(1 << random_below(&random, 8));
        bytes[at] ^= flip;
        if ((model = model_load(bytes, size, &fault)))
            ASK(model, 2000, 100);
        model_free(model);
        bytes[at] ^= flip;
    }
    free(bytes);
    bench_free(bench);
}

CONFORMS(its_progress_reaches_one)
{
    Bench *bench = bench_new(40, 2, 12);
    Watch watch = {0};
    Training training = {.data = bench->data, .recipe = quick_recipe(method), .plan = VALIDATE_USUAL};
    Assessment assessment = {0};
    Fault fault = {0};
    Model *model = training_run(&training, &(Context){.watch = &watch, .share = 1}, &assessment, &fault);
    assert_succeeds(model, fault);
    assert_near(atomic_load(&watch.progress), 1, 1e-6);
    assert_int_equal(assessment.tested.count, 40);

    Model *unvalidated = fit_quickly(bench, method, &alone);
    assert_near(ASK(model, 2000, 100).bsfc, ASK(unvalidated, 2000, 100).bsfc, 0);
    assessment_clear(&assessment);
    model_free(model);
    model_free(unvalidated);
    bench_free(bench);
}

/* Stands in for a user who cancels at the start of some parallel loop. */
typedef struct {
    Threads threads;
    Watch watch;
    int loops_left;
} Canceller;

static void cancel_in_time(Threads *threads, size_t count, LoopBody *body, void *argument)
{
    Canceller *canceller = (Canceller *)threads;
    for (size_t index = 0; index < count; index++) {
        body(argument, index);
        if (--canceller->loops_left <= 0)
            atomic_store(&canceller->watch.cancelled, true);
    }
}

CONFORMS(it_can_be_cancelled)
{
    Bench *bench = bench_new(40, 2, 13);
    Training training = {.data = bench->data, .recipe = quick_recipe(method), .plan = VALIDATE_BY_LEVEL};
    for (int steps = 0; steps < 3; steps++) {
        Canceller canceller = {{cancel_in_time}, {.cancelled = steps == 0}, steps};
        Context context = {.threads = &canceller.threads, .watch = &canceller.watch};
        Assessment assessment = {0};
        Fault fault = {0};
        assert_null(training_run(&training, &context, &assessment, &fault));
        assert_int_equal(fault.kind, FAULT_CANCELLED);
        assessment_clear(&assessment);
    }
    bench_free(bench);
}

/* Triangles are flat, and psnn needs two levels with two rows each. No other method may refuse any data here.
 */
static bool is_past_its_limits(const Method *method, const Measurements *data)
{
    return (method == method_find("delaunay") && data->inputs > 2) ||
           (method == method_find("psnn") && data->rows < 4);
}

/* A refusal must come before the job is queued. */
static void fit_or_refuse(const Bench *bench, const Method *method, double tolerance)
{
    Recipe recipe = quick_recipe(method);
    Cost cost;
    Fault fault = {0};
    bool accepted = model_check(&bench->data, NULL, &recipe, &cost, &fault);
    if (is_past_its_limits(method, &bench->data)) {
        assert_false(accepted);
        assert_int_equal(fault.kind, FAULT_UNUSABLE);
        return;
    }
    assert_succeeds(accepted, fault);
    Model *model = fit_quickly(bench, method, &alone);
    for (size_t row = 0; row < bench->data.rows; row++) {
        double point[MAX_INPUTS];
        for (size_t input = 0; input < bench->data.inputs; input++)
            point[input] = bench->data.x[input][row];
        Answer answer = ask(model, point);
        assert_near(answer.bsfc / bench->data.target[row], 1, tolerance);
        assert_near(answer.inside, 1, 0);
    }
    model_free(model);
}

CONFORMS(it_takes_any_shape_of_data)
{
    const size_t shapes[][2] = {{3, 2}, {4, 2}, {30, 1}, {60, 3}, {60, MAX_INPUTS}, {5, 8}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Bench *bench = bench_new(shapes[i][0], shapes[i][1], 14);
        fit_or_refuse(bench, method, 0.5);
        bench_free(bench);
    }
}

CONFORMS(it_takes_degenerate_data)
{
    enum { FEW = 24 };
    Bench *bench = bench_new(FEW, 2, 15);
    for (size_t row = 0; row < FEW; row++)
        bench->bsfc[row] = 250;
    fit_or_refuse(bench, method, 0.02);
    for (size_t row = 0; row < FEW; row++) {
        double speed = 1000 + 100 * (double)row, torque = speed / 20;
        bench_set(bench, row, speed, torque, synthetic_fuel(speed, torque));
    }
    fit_or_refuse(bench, method, 0.1);
    for (size_t row = 0; row < FEW; row++)
        bench_set(bench, row, bench->speed[row], 80, synthetic_fuel(bench->speed[row], 80));
    fit_or_refuse(bench, method, 0.1);
    bench_free(bench);
}

/* Many inputs on few rows make the most of what does not grow with the rows. */
CONFORMS(it_stays_within_its_estimate_of_memory)
{
    Bench *bench = bench_new(30, method == method_find("delaunay") ? 2 : MAX_INPUTS, 16);
    Recipe recipe = quick_recipe(method);
    Cost cost;
    Fault fault = {0};
    assert_succeeds(model_check(&bench->data, NULL, &recipe, &cost, &fault), fault);
    Budget budget = {0};
    budget_switch(&budget);
    model_free(fit_quickly(bench, method, &alone));
    budget_switch(NULL);
    const double overhead = 768 << 10; /* that any fit has, with the step by which a reservation runs ahead */
    assert_in_range(budget.reserved, 0, (size_t)(cost.bytes + overhead));
    budget_settle(&budget, 0);
    bench_free(bench);
}

typedef struct {
    const char *name;
    void (*check)(const Method *method);
} Requirement;

typedef struct {
    char name[160];
    const Requirement *requirement;
    const Method *method;
} Case;

static void run_case(void **state)
{
    const Case *test = *state;
    test->requirement->check(test->method);
}

#define REQUIRE(name)                                                                                        \
    {                                                                                                        \
#name, name                                                                                          \
    }

int main(void)
{
    static const Requirement requirements[] = {
        REQUIRE(its_table_is_sound),
        REQUIRE(it_learns_a_map),
        REQUIRE(it_stays_within_its_estimate_of_memory),
        REQUIRE(it_is_finite_and_possible_anywhere),
        REQUIRE(threads_change_no_bit),
        REQUIRE(a_batch_is_its_single_points),
        REQUIRE(it_loads_as_it_was_saved),
        REQUIRE(a_damaged_archive_is_refused_or_harmless),
        REQUIRE(its_progress_reaches_one),
        REQUIRE(it_can_be_cancelled),
        REQUIRE(it_takes_any_shape_of_data),
        REQUIRE(it_takes_degenerate_data),
    };
    int failures = 0;
    for (size_t m = 0; m < method_count(); m++) {
        Case cases[COUNT_OF(requirements)];
        struct CMUnitTest tests[COUNT_OF(requirements)];
        for (size_t r = 0; r < COUNT_OF(requirements); r++) {
            cases[r] = (Case){.requirement = &requirements[r], .method = method_at(m)};
            snprintf(cases[r].name, sizeof cases[r].name, "%s: %s", method_at(m)->name, requirements[r].name);
            tests[r] =
                (struct CMUnitTest){.name = cases[r].name, .test_func = run_case, .initial_state = &cases[r]};
        }
        failures += cmocka_run_group_tests_name(method_at(m)->name, tests, NULL, NULL);
    }
    return failures > 0;
}
