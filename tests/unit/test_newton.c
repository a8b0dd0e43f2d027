/* The quasi-Newton method on Rosenbrock's function, whose minima are known. */
#include "estimators/newton.h"
#include "tests/unit/unit.h"

#include <math.h>

typedef struct {
    double x, unsolvable_from; /* where it was last evaluated, and the y from which the loss is infinite */
} Valley;

static bool evaluate(void *argument, const double *at, double *loss, double *gradient, Fault *fault)
{
    (void)fault;
    Valley *valley = argument;
    double x = valley->x = at[0], off = at[1] - x * x;
    *loss = at[1] < valley->unsolvable_from ? pow(1 - x, 2) + 100 * off * off : INFINITY;
    gradient[0] = 2 * (x - 1) - 400 * x * off;
    gradient[1] = 200 * off;
    return true;
}

/* Gauss and Newton's. */
static bool curvature(void *argument, double *hessian, Fault *fault)
{
    (void)fault;
    double x = ((Valley *)argument)->x;
    hessian[0] = 2 + 800 * x * x;
    hessian[1] = hessian[2] = -400 * x;
    hessian[3] = 200;
    return true;
}

static void check_minimum(double max_x, double unsolvable_from, double expected_x)
{
    Valley valley = {.unsolvable_from = unsolvable_from};
    const NewtonProblem problem = {2, -5, (double[]){max_x, 5}, 2, 1e-14, evaluate, curvature, &valley};
    double at[] = {-1.2, 1}, loss = NAN;
    Fault fault = {0};
    assert_succeeds(newton_minimize(&problem, at, &loss, &fault), fault);
    assert_near(at[0], expected_x, 1e-5);
    assert_near(at[1], expected_x * expected_x, 1e-5);
    assert_near(loss, pow(1 - expected_x, 2), 1e-9);
}

TEST(it_finds_the_minimum)
{
    check_minimum(5, INFINITY, 1);
}

TEST(it_stops_at_a_bound_and_goes_on_along_it)
{
    check_minimum(0.5, INFINITY, 0.5);
}

TEST(it_steps_back_from_an_infinite_loss)
{
    check_minimum(5, 1.001, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_minimum),
        cmocka_unit_test(it_stops_at_a_bound_and_goes_on_along_it),
        cmocka_unit_test(it_steps_back_from_an_infinite_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
