/* From a request to a table, with no server. */
#include "base/random.h"
#include "schema/operations/cycle.h"
#include "schema/operations/map.h"
#include "schema/operations/optimize.h"
#include "schema/operations/predict.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

static const double NM_PER_LB_FT = 1.3558179483314004;

static int fit_model(void **state)
{
    Bench *bench = bench_new(80, 2, 1);
    *state = fit_quickly(bench, method_find("gp"), &(Context){0});
    bench_free(bench);
    return 0;
}

static int free_model(void **state)
{
    model_free(*state);
    return 0;
}

static double cell(const Table *table, const char *name, size_t row)
{
    return table_find(table, name)->values[row];
}

TEST(limits_need_no_model)
{
    const Input inputs[] = {
        {.name = "speed_rpm", .kind = INPUT_SPEED}, {.name = "power_kw", .kind = INPUT_POWER}, {.name = "y"}};
    Domain domain;
    Fault fault = {0};
    assert_true(domain_init(&domain, inputs, COUNT_OF(inputs), &(Engine){0}, &fault));
    domain_set_ranges(&domain,
                      &(Query){.rows = 2, .x = {(double[]){1000, 3000}, (double[]){5, 60}, (double[]){0, 1}}},
                      NULL);
    g_autoptr(json_t) json =
        json_loads("{\"fixed\": {\"given_y\": 2}, \"bounds\": {\"torque_lb_ft\": [null, 100]}}", 0, NULL);
    Fields body = fields_of_json(json, &fault);
    Restriction restriction;
    Limits limits;
    assert_true(restriction_read(&restriction, &body, &domain, NULL));
    assert_true(restriction_limits(&restriction, &domain, "", &limits, &fault));
    Box box = limits_box(&limits, &domain);
    assert_true(!box.empty && box.free_count == 2 && box.load_form == INPUT_TORQUE);
    assert_near(box.range[1].max, 100 * NM_PER_LB_FT, 1e-9);
    assert_true(box.range[0].min == 1000 && box.range[2].min == 2 && box.range[2].max == 2);
}

static void fixed_values_fill_what_a_table_lacks(void **state)
{
    const Model *model = *state;
    g_autoptr(Table) given = table_new(2);
    memcpy(table_add(given, "torque_nm", COLUMN_NUMBER)->values, (double[]){100, NAN}, 2 * sizeof(double));
    table_add(given, "power_kw", COLUMN_NUMBER)->values[1] = power_kw(2000, 100);
    Values fixed = values_none();
    fixed.of[INPUT_SPEED] = 2000;
    SCRATCH(scratch);
    Query query;
    Fault fault = {0};
    assert_true(query_of_table(model_domain(model), given, &fixed, &scratch, &query, &fault));
    g_autoptr(Table) points = predict_table(model, &query, &(Context){0}, &fault);
    for (size_t row = 0; row < 2; row++)
        assert_near(cell(points, "fuel_g_h", row) / synthetic_fuel(2000, 100), 1, 0.01);
    assert_false(query_of_table(model_domain(model), given, NULL, &scratch, &query, &fault));
    assert_string_equal(fault.column, "speed_rpm");
}

static void a_map_holds_the_predictions(void **state)
{
    g_autoptr(json_t) json = json_loads("{\"x_values\": \"2000,3000\", \"y_values\": \"90,100\"}", 0, NULL);
    Fault fault = {0};
    Fields fields = fields_of_query(json, &fault);
    SCRATCH(scratch);
    MapRequest request = {.model = *state};
    g_auto(MapAnswer) answer = {0};
    assert_true(map_request_read(&request, &fields, SPAN_MEASURED, 2, &scratch));
    assert_true(map_answer(&request, &answer, &(Context){0}, &fault));
    assert_near(cell(answer.layers, "bsfc_g_kwh", 1), ASK(*state, 3000, 90).bsfc, 1e-6);
    assert_true(cell(answer.best, "torque_nm", 0) == 100);
}

static void an_optimum_beats_its_neighbours(void **state)
{
    g_autoptr(json_t) json = json_loads("{\"grid\": {\"power_kw\": [20, 900]}}", 0, NULL);
    Fault fault = {0};
    Fields body = fields_of_json(json, &fault);
    SCRATCH(scratch);
    OptimizeRequest request;
    g_auto(OptimizeAnswer) answer = {0};
    g_auto(Report) report = report_new(&fault);
    assert_true(optimize_request_read(&request, &body, *state, (ModelFinder){0}, &scratch));
    assert_true(optimize_answer(&request, &answer, &(Context){0}, &report));
    double faster = 1.05 * cell(answer.tables, "speed_rpm", 0);
    assert_true(cell(answer.tables, "bsfc_g_kwh", 0) < ASK(*state, faster, 20 / power_kw(faster, 1)).bsfc);
    assert_true(cell(answer.tables, "feasible", 0) == 1 && cell(answer.tables, "feasible", 1) == 0);
}

static void a_steady_hour_burns_the_hourly_flow(void **state)
{
    g_autoptr(Table) trace = table_new(2);
    memcpy(table_add(trace, "time_s", COLUMN_NUMBER)->values, (double[]){0, 3600}, 2 * sizeof(double));
    g_autoptr(json_t) json = json_loads("{\"speed_rpm\": \"2000\", \"torque_nm\": \"100\"}", 0, NULL);
    Fault fault = {0};
    Fields options = fields_of_query(json, &fault);
    SCRATCH(scratch);
    g_auto(CycleRequest) request = {.model = *state};
    g_auto(CycleAnswer) answer = {0};
    g_auto(Report) report = report_new(&fault);
    assert_true(cycle_request_read(&request, &options, trace, (ModelFinder){0}, &scratch));
    assert_true(cycle_answer(&request, &answer, &(Context){0}, &report));
    assert_near(cell(answer.summary, "fuel_g", 0), ASK(*state, 2000, 100).fuel, 1e-6);
}

TEST(a_cell_is_filled_from_the_first_of_the_nearest)
{
    enum { SIDE = 9 };
    Random random = {1};
    for (int round = 0; round < 300; round++) {
        int width = 1 + (int)random_below(&random, SIDE), height = 1 + (int)random_below(&random, SIDE);
        double valid[SIDE * SIDE], values[SIDE * SIDE];
        size_t room[SIDE * SIDE];
        bool any = false;
        for (int cell = 0; cell < width * height; cell++) {
            valid[cell] = random_below(&random, 8) == 0;
            values[cell] = cell;
            any |= valid[cell] != 0;
        }
        assert_true(
            grid_fill_from_nearest(&(Grid){.x.count = width, .y.count = height}, valid, values, room) == any);
        for (int cell = 0; any && cell < width * height; cell++) {
            int source = -1, nearest = 2 * SIDE;
            for (int other = 0; other < width * height; other++) {
                int distance = abs(cell % width - other % width) + abs(cell / width - other / width);
                if (valid[other] != 0 && distance < nearest)
                    source = other, nearest = distance;
            }
            assert_int_equal((int)values[cell], source);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_is_filled_from_the_first_of_the_nearest),
        cmocka_unit_test(limits_need_no_model),
        cmocka_unit_test(fixed_values_fill_what_a_table_lacks),
        cmocka_unit_test(a_map_holds_the_predictions),
        cmocka_unit_test(an_optimum_beats_its_neighbours),
        cmocka_unit_test(a_steady_hour_burns_the_hourly_flow),
    };
    return cmocka_run_group_tests(tests, fit_model, free_model);
}
