/* The neighbour search, least squares and keys, against brute force and closed forms. */
#include "base/key_index.h"
#include "base/random.h"
#include "estimators/kdtree.h"
#include "estimators/least_squares.h"
#include "tests/unit/unit.h"

enum { ROWS = 700, INPUTS = 3, WANTED = 5 };

static double x[INPUTS][ROWS];

static void scatter(Random *random)
{
    for (size_t input = 0; input < INPUTS; input++)
        for (size_t row = 0; row < ROWS; row++)
            x[input][row] = 100 * random_uniform(random) - 30;
}

static double squared_distance(const double *point, size_t row)
{
    double sum = 0;
    for (size_t input = 0; input < INPUTS; input++)
        sum += pow(x[input][row] - point[input], 2);
    return sum;
}

TEST(neighbours_are_those_of_a_full_search)
{
    Random random = random_stream(1, 0);
    scatter(&random);
    SCRATCH(arena);
    KdTree tree;
    assert_true(kdtree_build(&tree, (const double *[]){x[0], x[1], x[2]}, INPUTS, ROWS, &arena));
    for (int trial = 0; trial < 100; trial++) {
        double point[INPUTS];
        for (size_t input = 0; input < INPUTS; input++)
            point[input] = 200 * random_uniform(&random) - 80;
        Neighbours found;
        kdtree_nearest(&tree, point, WANTED, NULL, &found);
        assert_int_equal(found.count, WANTED);
        for (size_t rank = 0; rank < WANTED; rank++) {
            double distance = squared_distance(point, tree.row[found.index[rank]]);
            assert_near(found.squared_distance[rank], distance, 1e-9);
            size_t nearer = 0;
            for (size_t row = 0; row < ROWS; row++)
                nearer += squared_distance(point, row) < distance - 1e-9;
            assert_int_equal(nearer, rank);
        }
    }
}

TEST(least_squares_leaves_out_a_dependent_term_and_a_weightless_row)
{
    Random random = random_stream(2, 0);
    scatter(&random);
    double y[ROWS], weight[ROWS], coefficient[4];
    for (size_t row = 0; row < ROWS; row++) {
        y[row] = 3 + 2 * x[0][row] - x[1][row];
        weight[row] = random_uniform(&random);
    }
    y[9] = 1e6, weight[9] = 0;
    assert_near(
        least_squares_fit((const double *[]){NULL, x[0], x[0], x[1]}, 4, y, weight, ROWS, coefficient), 0,
        1e-15);
    for (size_t term = 0; term < 4; term++)
        assert_near(coefficient[term], ((double[]){3, 2, 0, -1})[term], 1e-11);
}

TEST(a_line_is_the_closed_form)
{
    const double at[] = {0, 1, 2}, y[] = {0, 2, 1};
    double coefficient[2];
    assert_near(least_squares_fit((const double *[]){NULL, at}, 2, y, NULL, 3, coefficient), 1.5, 1e-14);
    StraightLine line = least_squares_line(at, y, 3);
    assert_near(line.intercept, 0.5, 1e-15);
    assert_near(line.slope, 0.5, 1e-15);
    assert_near(coefficient[1], 0.5, 1e-15);
    assert_near(least_squares_line((double[]){0.1, 0.1, 0.1}, y, 3).slope, 0, 0);
}

TEST(points_share_a_key_only_if_they_are_equal)
{
    const double points[][2] = {{0, 1}, {1, 0}, {-0.0, 1}, {0, 0}, {0, -1}, {1, -0.0}, {0, 1 + 0x1p-52}};
    const size_t expected[] = {0, 1, 0, 2, 3, 1, 4};
    SCRATCH(arena);
    KeyIndex index = key_index_new(COUNT_OF(points), &arena);
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        uint64_t key = key_extend_by_number(key_extend_by_number(0, points[i][0]), points[i][1]);
        assert_int_equal(key_index_add(&index, key), expected[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_are_those_of_a_full_search),
        cmocka_unit_test(least_squares_leaves_out_a_dependent_term_and_a_weightless_row),
        cmocka_unit_test(a_line_is_the_closed_form),
        cmocka_unit_test(points_share_a_key_only_if_they_are_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
