/* The tiled inverse and LAPACK's, against the definition. */
#include "base/arena.h"
#include "base/random.h"
#include "estimators/gp/basis.h"
#include "estimators/gp/cholesky.h"
#include "tests/unit/unit.h"

#include <math.h>

/* A rough kernel on random points, with a little noise. */
static double covariance(const double *x, size_t i, size_t j)
{
    return exp(-fabs(x[i] - x[j])) + (i == j) * 1e-3;
}

/* What lies outside the lower triangle must not matter. */
static double *lower_triangle(const double *x, size_t count, Arena *arena)
{
    size_t size = padded(count);
    double *matrix = ARENA_UNSET(arena, double, size *size);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            matrix[i * size + j] = i < count && j <= i ? covariance(x, i, j) : NAN;
    return matrix;
}

TEST(a_matrix_times_its_inverse_is_the_identity)
{
    const size_t counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 17, 61, 400, 401};
    for (const size_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        SCRATCH(scratch);
        Random random = random_stream(*count, 0);
        size_t size = padded(*count);
        double *x = ARENA_UNSET(&scratch, double, *count);
        for (size_t i = 0; i < *count; i++)
            x[i] = random_uniform(&random);
        double *matrix = lower_triangle(x, *count, &scratch);
        assert_true(cholesky_invert_factor(matrix, *count,
                                           ARENA_UNSET(&scratch, double, cholesky_work_size(*count))));
        cholesky_invert(matrix, *count);
        for (size_t i = 0; i < *count; i++) {
            for (size_t j = i % 7; j < *count; j += 7) {
                double sum = 0;
                for (size_t k = 0; k < *count; k++)
                    sum += matrix[k < i ? i * size + k : k * size + i] * covariance(x, k, j);
                assert_near(sum, i == j, 1e-9);
            }
        }
    }
}

TEST(a_pivot_that_is_not_positive_is_refused_in_any_row)
{
    enum { COUNT = 11 };
    const double x[COUNT] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    for (size_t row = 0; row < COUNT; row++) {
        SCRATCH(scratch);
        double *matrix = lower_triangle(x, COUNT, &scratch);
        matrix[row * padded(COUNT) + row] = 0;
        assert_false(
            cholesky_invert_factor(matrix, COUNT, ARENA_UNSET(&scratch, double, cholesky_work_size(COUNT))));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_times_its_inverse_is_the_identity),
        cmocka_unit_test(a_pivot_that_is_not_positive_is_refused_in_any_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
