#include "base/random.h"
#include "estimators/levels.h"
#include "tests/unit/unit.h"

enum { MAX_VALUES = 4000 };

/* Also checks what holds for any values. */
static Levels levels_of(const double *values, size_t count)
{
    Levels levels;
    Fault fault = {0};
    assert_succeeds(levels_find(values, count, &levels, &fault), fault);
    size_t rows[MAX_LEVELS] = {0};
    for (size_t i = 0; i < count; i++)
        rows[levels_index(&levels, values[i])]++;
    for (size_t level = 0; level < levels.count; level++) {
        assert_int_equal(rows[level], levels.rows[level]);
        assert_true(rows[level] > 0);
        assert_true(level == 0 || levels.centre[level] > levels.centre[level - 1]);
    }
    return levels;
}

static double bell(Random *random)
{
    return sqrt(-2 * log(1 - random_uniform(random))) * cos(2 * M_PI * random_uniform(random));
}

TEST(set_points_are_found_through_scatter_and_rounding)
{
    Random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        size_t count = 2 + random_below(&random, 14), each = 5 + random_below(&random, 200);
        double scatter = 0.2 * random_uniform(&random), resolution = trial % 2 ? 0.1 : 1e-9;
        double values[MAX_VALUES];
        for (size_t i = 0; i < count * each; i++)
            values[i] = resolution * round((2 + 2.0 * (i % count) + scatter * bell(&random)) / resolution);
        Levels levels = levels_of(values, count * each);
        assert_false(levels.continuous);
        assert_int_equal(levels.count, count);
        for (size_t level = 0; level < count; level++)
            assert_near(levels.centre[level], 2 + 2.0 * level, 0.3);
    }
}

TEST(uneven_set_points_keep_their_exact_values)
{
    const double points[] = {0.1, 1.1, 2, 3, 4, 6, 8, 12, 16, 20};
    double values[10 * COUNT_OF(points)];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = points[i % COUNT_OF(points)];
    Levels levels = levels_of(values, COUNT_OF(values));
    assert_false(levels.continuous);
    assert_int_equal(levels.count, COUNT_OF(points));
    assert_memory_equal(levels.centre, points, sizeof points);
}

TEST(strays_make_no_level)
{
    double values[303] = {[300] = 3.1, 4.9, 7};
    for (size_t i = 0; i < 300; i++)
        values[i] = 2 + 2.0 * (i % 3);
    Levels levels = levels_of(values, COUNT_OF(values));
    assert_false(levels.continuous);
    assert_int_equal(levels.count, 3);
}

TEST(a_continuous_input_is_cut_at_quantiles)
{
    Random random = {2};
    for (int trial = 0; trial < 300; trial++) {
        size_t count = 60 + random_below(&random, 2000);
        double values[MAX_VALUES];
        for (size_t i = 0; i < count; i++)
            values[i] = trial % 2 ? bell(&random) : random_uniform(&random);
        Levels levels = levels_of(values, count);
        assert_true(levels.continuous);
        assert_int_equal(levels.count, 9);
        for (size_t level = 0; level < levels.count; level++)
            assert_near(levels.rows[level], count / 9.0, 1);
    }
}

TEST(few_values_give_few_levels)
{
    assert_int_equal(levels_of((double[]){7}, 1).count, 1);
    assert_int_equal(levels_of((double[]){7, 7, 7}, 3).count, 1);
    assert_int_equal(levels_of((double[]){1, 2, 3, 4, 5}, 5).count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_points_are_found_through_scatter_and_rounding),
        cmocka_unit_test(uneven_set_points_keep_their_exact_values),
        cmocka_unit_test(strays_make_no_level),
        cmocka_unit_test(a_continuous_input_is_cut_at_quantiles),
        cmocka_unit_test(few_values_give_few_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
