/* The layer above the methods: repeats, the measured region, idle and motoring, and the folds. */
#include "base/random.h"
#include "engine/model/folds.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

#include <string.h>

static const Context alone = {0};

static Model *fit_knn(const Bench *bench)
{
    return fit_quickly(bench, method_find("knn"), &alone);
}

static Cases cases_of(const Bench *bench, Arena *arena)
{
    Cases cases;
    Fault fault = {0};
    assert_succeeds(cases_find(&bench->data, NULL, arena, &cases, &fault), fault);
    return cases;
}

/* Row r is at the set point r % 100 of a 10 × 10 grid. */
static Bench *logged_grid(size_t rows, double speed_scatter, double torque_scatter)
{
    Bench *bench = bench_new(rows, 2, 1);
    Random random = random_stream(2, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t across = row % 10, up = row / 10 % 10;
        double speed = 1000 + 400 * (double)across + speed_scatter * (2 * random_uniform(&random) - 1);
        double torque = 20 + 20 * (double)up + torque_scatter * (2 * random_uniform(&random) - 1);
        bench_set(bench, row, speed, torque, synthetic_fuel(speed, torque));
    }
    return bench;
}

TEST(scatter_around_set_points_is_grouped)
{
    const double scatter[][2] = {{0, 0}, {0.001, 0}, {2, 0.1}, {15, 0.8}};
    for (size_t i = 0; i < COUNT_OF(scatter); i++) {
        SCRATCH(arena);
        Bench *bench = logged_grid(5000, scatter[i][0], scatter[i][1]);
        Cases cases = cases_of(bench, &arena);
        assert_int_equal(cases.groups, 100);
        for (size_t row = 0; row < cases.count; row++)
            assert_int_equal(cases.group[row], row % 100);
        bench_free(bench);
    }
}

TEST(dense_points_do_not_chain_into_one_group)
{
    enum { ROWS = 50000 };
    SCRATCH(arena);
    Bench *bench = bench_new(ROWS, 2, 3);
    Cases cases = cases_of(bench, &arena);
    size_t *first = ARENA_NEW(&arena, size_t, cases.groups), seen = 0;
    for (size_t row = 0; row < ROWS; row++) {
        if (cases.group[row] == seen)
            first[seen++] = row;
        assert_near(bench->speed[row], bench->speed[first[cases.group[row]]], 0.003 * 4000);
        assert_near(bench->torque[row], bench->torque[first[cases.group[row]]], 0.003 * 180);
    }
    bench_free(bench);
}

TEST(repeats_share_a_fold_and_large_data_get_fewer)
{
    const struct {
        size_t rows, points, fits, unseen;
    } plans[] = {{300, 100, 10, 30}, {300, 300, 5, 60}, {150000, 300, 1, 30000}};
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        SCRATCH(arena);
        size_t rows = plans[i].rows, points = plans[i].points;
        Bench *bench = logged_grid(rows, 0.001, 0);
        for (size_t row = 0; row < rows; row++) {
            size_t shift = row % points / 100;
            bench->speed[row] += 100 * (double)shift;
        }
        Training training = {
            .data = bench->data, .recipe = quick_recipe(method_find("rf")), .plan = VALIDATE_USUAL};
        Folds folds;
        Fault fault = {0};
        RowSet seen, unseen;
        assert_succeeds(folds_plan(&folds, &training, i, &arena, &fault), fault);
        assert_int_equal(folds.count, plans[i].fits);
        for (size_t row = 0; row < rows; row++)
            assert_int_equal(folds.fold[row], folds.fold[row % points]);
        assert_true(folds_split(&folds, &training, 0, &arena, &seen, &unseen));
        assert_int_equal(unseen.count, plans[i].unseen);
        assert_int_equal(seen.count, rows - plans[i].unseen);
        bench_free(bench);
    }
}

TEST(whatever_lies_between_measured_points_is_inside)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        size_t rows = 12 + 5 * seed, inputs = 2 + seed % 7;
        Bench *bench = bench_new(rows, inputs, seed);
        Model *model = fit_knn(bench);
        Random random = random_stream(seed, 1);
        for (size_t row = 0; row < rows; row++) {
            size_t other = random_below(&random, rows);
            double share = row % 2 ? random_uniform(&random) : 0, point[MAX_INPUTS];
            for (size_t input = 0; input < inputs; input++)
                point[input] = (1 - share) * bench->data.x[input][row] + share * bench->data.x[input][other];
            assert_near(ask(model, point).inside, 1, 0);
        }
        model_free(model);
        bench_free(bench);
    }
}

/* A circle has the most edges that a hull can have. */
TEST(the_region_of_a_circle_is_its_disc)
{
    enum { ROWS = 30000 };
    Bench *bench = bench_new(ROWS, 2, 4);
    for (size_t row = 0; row < ROWS; row++) {
        double angle = 2 * M_PI * (double)row / ROWS, speed = 3000 + 2000 * cos(angle),
               torque = 110 + 90 * sin(angle);
        bench_set(bench, row, speed, torque, synthetic_fuel(speed, torque));
    }
    Model *model = fit_knn(bench);
    for (size_t row = 0; row < ROWS; row += 37) {
        double speed = bench->speed[row] - 3000, torque = bench->torque[row] - 110;
        assert_near(ASK(model, 3000 + speed, 110 + torque).inside, 1, 0);
        assert_near(ASK(model, 3000 + 1.007 * speed, 110 + 1.007 * torque).inside, 0, 0);
        assert_near(ASK(model, 3000 + speed, 110 + torque).beyond, 0, 0);
        assert_true(ASK(model, 3000 + 1.1 * speed, 110 + 1.1 * torque).beyond >
                    ASK(model, 3000 + 1.05 * speed, 110 + 1.05 * torque).beyond);
    }
    model_free(model);
    bench_free(bench);
}

TEST(scattered_points_are_not_taken_for_a_line)
{
    size_t lines = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Bench *bench = bench_new(8 + seed % 8, 2, seed);
        Recipe recipe = quick_recipe(method_find("knn"));
        Notes notes = {0};
        model_free(model_fit(&bench->data, NULL, &recipe, &alone, &notes, &(Fault){0}));
        for (const Note *note = notes.first; note; note = note->next)
            lines += note->kind == NOTE_WARNING && strstr(note->text, "line");
        notes_clear(&notes);
        bench_free(bench);
    }
    assert_in_range(lines, 0, 1);
}

TEST(idle_follows_from_loaded_rows)
{
    Bench *bench = logged_grid(100, 0, 0);
    Model *model = fit_quickly(bench, method_find("idw"), &alone);
    for (int step = 0; step < 10; step++) {
        double speed = 1000 + 400 * step;
        for (int torque = 0; torque <= 20; torque += 5)
            assert_near(ASK(model, speed, torque).fuel / synthetic_fuel(speed, torque), 1, 0.04);
    }
    assert_true(model_domain(model)->motoring_is_estimate);
    model_free(model);
    bench_free(bench);
}

TEST(motoring_rows_give_a_curve_that_padding_does_not_move)
{
    Bench *bench = logged_grid(130, 0, 0);
    for (size_t row = 100; row < 110; row++) {
        double speed = bench->speed[row];
        bench_set(bench, row, speed, 0, speed / 2);
        bench_set(bench, row + 10, speed, -speed / 100, 0);
        bench_set(bench, row + 20, speed, -150, 0);
    }
    Model *model = fit_knn(bench);
    assert_near(curve_torque_nm(&model_domain(model)->engine.motoring, 2000), -20, 1e-9);
    assert_near(ASK(model, 2200, 0).fuel, 1100, 1e-9);
    assert_near(ASK(model, 2200, -11).fuel, 550, 1e-9);
    assert_near(ASK(model, 2200, -23).fuel, 0, 0);
    assert_near(ASK(model, 2200, -11).inside, 1, 0);
    model_free(model);
    bench_free(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scatter_around_set_points_is_grouped),
        cmocka_unit_test(dense_points_do_not_chain_into_one_group),
        cmocka_unit_test(repeats_share_a_fold_and_large_data_get_fewer),
        cmocka_unit_test(whatever_lies_between_measured_points_is_inside),
        cmocka_unit_test(the_region_of_a_circle_is_its_disc),
        cmocka_unit_test(scattered_points_are_not_taken_for_a_line),
        cmocka_unit_test(idle_follows_from_loaded_rows),
        cmocka_unit_test(motoring_rows_give_a_curve_that_padding_does_not_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
