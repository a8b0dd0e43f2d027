#include "estimators/forest/swarm.h"
#include "tests/unit/unit.h"

typedef struct {
    double (*height)(double x, double y);
    const Swarm *swarm;
    size_t rounds;
    double lowest;
} Landscape;

static bool survey(void *argument, const SwarmPosition *positions, size_t count, double *scores, Fault *fault)
{
    (void)fault;
    Landscape *landscape = argument;
    landscape->rounds++;
    for (size_t p = 0; p < count; p++) {
        for (size_t d = 0; d < SWARM_DIMENSIONS; d++) {
            assert_true(positions[p].at[d] >= landscape->swarm->min.at[d]);
            assert_true(positions[p].at[d] <= landscape->swarm->max.at[d]);
        }
        scores[p] = landscape->height(positions[p].at[0], positions[p].at[1]);
        landscape->lowest = fmin(landscape->lowest, scores[p]);
    }
    return true;
}

static void assert_finds(double (*height)(double, double), double x, double y, double tolerance)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        Swarm swarm = {40, 200, {{-5, -4}}, {{5, 4}}, seed, survey, NULL};
        Landscape landscape = {height, &swarm, 0, INFINITY};
        swarm.argument = &landscape;
        ScoredPosition best;
        Fault fault = {0};
        assert_succeeds(swarm_minimize(&swarm, &best, &fault), fault);
        assert_int_equal(landscape.rounds, swarm.iterations + 1);
        assert_near(best.score, landscape.lowest, 0);
        assert_near(best.position.at[0], x, tolerance);
        assert_near(best.position.at[1], y, tolerance);
    }
}

static double bowl(double x, double y)
{
    return (x - 1.5) * (x - 1.5) + (y + 2) * (y + 2);
}

static double rastrigin(double x, double y)
{
    return 20 + x * x + y * y - 10 * (cos(2 * M_PI * x) + cos(2 * M_PI * y));
}

static double rosenbrock(double x, double y)
{
    return (1 - x) * (1 - x) + 100 * (y - x * x) * (y - x * x);
}

static double slope(double x, double y)
{
    return x - y;
}

TEST(finds_known_minima)
{
    assert_finds(bowl, 1.5, -2, 0.05);
    assert_finds(rastrigin, 0, 0, 0.05);
    assert_finds(rosenbrock, 1, 1, 0.25);
}

TEST(reaches_a_corner_exactly)
{
    assert_finds(slope, -5, 4, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_known_minima),
        cmocka_unit_test(reaches_a_corner_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
