/* Point sets that are awkward for triangles: many on one circle, or on one line. */
#include "base/random.h"
#include "estimators/classic/mesh.h"
#include "tests/unit/unit.h"

typedef enum { SCATTER, GRID, SHEARED, FAN, CIRCLE, LINE, NEARLY_A_LINE, LINE_AND_POINT, SHAPES } Shape;

static const double THICKNESS = 1e-5; /* of what is nearly a line: within it, slivers are left out */

static void place_vertex(Shape shape, size_t index, size_t side, Random *random, Vertex vertex)
{
    size_t column = index % side, row = index / side;
    double u = (double)column / (double)(side - 1), v = (double)row / (double)(side - 1);
    double t = (double)index / (double)(side * side);
    const Vertex places[] = {
        [SCATTER] = {random_uniform(random), random_uniform(random)},
        [GRID] = {u, v},
        [SHEARED] = {u, 0.7 * v + 0.3 * u},
        [FAN] = {u, (0.1 + 0.9 * u) * v}, /* as speed and power are */
        [CIRCLE] = {0.5 + 0.5 * cos(2 * M_PI * t), 0.5 + 0.5 * sin(2 * M_PI * t)},
        [LINE] = {t, 1 - t},
        [NEARLY_A_LINE] = {t, t + THICKNESS * random_uniform(random)},
        [LINE_AND_POINT] = {t, index == 1 ? 1 : t / 3},
    };
    vertex[0] = places[shape][0];
    vertex[1] = places[shape][1];
}

/* How far the located point is from the place. */
static double miss(const Mesh *mesh, const Vertex place)
{
    Location location = mesh_locate(mesh, place);
    Vertex rest = {place[0], place[1]};
    for (size_t i = 0; i < 3; i++) {
        assert_true(location.share[i] > -1e-9);
        rest[0] -= location.share[i] * mesh->vertex[location.corner[i]][0];
        rest[1] -= location.share[i] * mesh->vertex[location.corner[i]][1];
    }
    assert_near(location.share[0] + location.share[1] + location.share[2], 1, 1e-9);
    return hypot(rest[0], rest[1]);
}

static void check_mesh(const Mesh *mesh, double tolerance, Random *random)
{
    for (size_t trial = 0; trial < 300; trial++) {
        const double *a = mesh->vertex[random_below(random, mesh->vertices)];
        const double *b = mesh->vertex[random_below(random, mesh->vertices)];
        double share = random_uniform(random);
        assert_near(miss(mesh, a), 0, tolerance);
        assert_near(miss(mesh, (Vertex){a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])}), 0,
                    tolerance);
        Vertex anywhere = {3 * random_uniform(random) - 1, 3 * random_uniform(random) - 1};
        assert_true(miss(mesh, anywhere) <= hypot(anywhere[0] - a[0], anywhere[1] - a[1]) + tolerance);
    }
}

TEST(a_place_within_the_hull_is_found_and_any_other_goes_to_the_hull)
{
    Random random = {1};
    for (Shape shape = 0; shape < SHAPES; shape++) {
        for (size_t side = 2; side < 30; side += 3) {
            SCRATCH(arena);
            Mesh mesh = {.vertices = side * side, .vertex = ARENA_NEW(&arena, Vertex, side * side)};
            for (size_t v = 0; v < mesh.vertices; v++)
                place_vertex(shape, v, side, &random, mesh.vertex[v]);
            Fault fault = {0};
            assert_succeeds(mesh_connect(&mesh, &arena, &fault), fault);
            if (shape == GRID || shape == SHEARED || shape == FAN)
                assert_int_equal(mesh.triangles, 2 * (side - 1) * (side - 1));
            check_mesh(&mesh, shape == NEARLY_A_LINE ? THICKNESS : 1e-7, &random);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_within_the_hull_is_found_and_any_other_goes_to_the_hull),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
