/* The Gaussian process's fast paths, against plain ones. */
#include "base/random.h"
#include "estimators/gp/tuning.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

#include <lapacke.h>

enum { SITES = 45, INPUTS = 3, SET_ASIDE = 7 };

typedef struct {
    Arena arena;
    Frame frame;
    Points points;
    Sites sites;
} Fixture;

/* Speed, torque and one setting. */
static Fixture fixture_new(bool is_fuel, bool is_freeform)
{
    Fixture fixture = {.points = {.rows = SITES, .inputs = INPUTS, .speed_input = 0, .load_input = 1}};
    Arena *arena = &fixture.arena;
    const double min[INPUTS] = {1000, 10, 0}, span[INPUTS] = {4000, 190, 1};
    Random random = random_stream(3, 0);
    for (size_t input = 0; input < INPUTS; input++) {
        double *x = ARENA_NEW(arena, double, SITES), *unit = ARENA_NEW(arena, double, SITES);
        for (size_t row = 0; row < SITES; row++) {
            unit[row] = random_uniform(&random);
            x[row] = min[input] + span[input] * unit[row];
        }
        fixture.points.x[input] = x;
        fixture.points.unit[input] = unit;
    }
    double *y = ARENA_NEW(arena, double, SITES);
    for (size_t row = 0; row < SITES; row++) {
        double speed = fixture.points.x[0][row];
        y[row] =
            synthetic_fuel(speed, fixture.points.x[1][row]) / speed * (1 + 0.02 * random_uniform(&random));
    }
    assert_true(frame_fit(&fixture.frame, &(Samples){fixture.points, y, .is_fuel = is_fuel}, is_freeform));

    Sites *sites = &fixture.sites;
    *sites = (Sites){
        .value = y, .scatter = ARENA_NEW(arena, double, SITES), .aside = ARENA_NEW(arena, bool, SITES)};
    assert_true(features_at(&sites->features, &fixture.frame, &fixture.points, arena));
    for (size_t row = 0; row < SITES; row++) {
        y[row] = (y[row] - fixture.frame.offset) / fixture.frame.scale -
                 feature_column(&sites->features, FEATURE_MEAN)[row];
        sites->scatter[row] = row % 3 ? 0 : 1e-5;
    }
    return fixture;
}

static Tuner *tuner_at_random(Fixture *fixture, size_t kind, size_t patch_sites)
{
    Partition patches;
    assert_true(partition_points(&patches, &fixture->points, NULL, patch_sites, SITES, &fixture->arena));
    Tuner *tuner = tuner_new(kind, &fixture->frame, &fixture->sites, &patches, &fixture->arena);
    assert_non_null(tuner);
    double setting[MAX_KNOBS];
    Random random = random_stream(kind, 1);
    for (size_t k = 0; k < tuner->knobs.count; k++)
        setting[k] = 2 * random_uniform(&random) - 1;
    knobs_turn(&tuner->knobs, setting);
    return tuner;
}

static double loss_after_nudge(Tuner *tuner, size_t knob, double nudge, double *gradient)
{
    Knobs *knobs = &tuner->knobs;
    double loss, before = knobs->setting[knob];
    Fault fault = {0};
    knobs->setting[knob] += nudge;
    knobs_turn(knobs, knobs->setting);
    assert_succeeds(tuner_loss(tuner, &(Context){0}, &loss, gradient, &fault), fault);
    knobs->setting[knob] = before;
    return loss;
}

TEST(gradients_agree_with_finite_differences)
{
    for (size_t run = 0; run < 2 * (SURFACE_KINDS + 1); run++) {
        Fixture fixture = fixture_new(run % 2, run / 2 == SURFACE_KINDS);
        fixture.sites.aside[SET_ASIDE] = true;
        Tuner *tuner = tuner_at_random(&fixture, run / 2 % SURFACE_KINDS, 30);
        assert_true(tuner->patches > 1);
        const double step = 1e-4;
        double gradient[MAX_KNOBS], unused[MAX_KNOBS];
        loss_after_nudge(tuner, 0, 0, gradient);
        for (size_t k = 0; k < tuner->knobs.count; k++) {
            double rise =
                loss_after_nudge(tuner, k, step, unused) - loss_after_nudge(tuner, k, -step, unused);
            assert_near(gradient[k], rise / (2 * step), 1e-4 * (1 + fabs(gradient[k])));
        }
        arena_clear(&fixture.arena);
    }
}

/* The textbook Matérn or Gaussian correlation, averaged over the gamma distribution by quadrature. */
static double plain_correlation(Correlation correlation, double r)
{
    const double shape = correlation == LASTING ? 1 : 8, step = 0.1;
    double sum = 0;
    for (int i = -300; i < 40; i++) {
        double s = exp(i * step), x = s * (correlation == ANALYTIC ? r * r / 2 : r);
        double polynomial = correlation == CREASED || correlation == ANALYTIC ? 1
                            : correlation == SMOOTH                           ? 1 + x + x * x / 3
                                                                              : 1 + x;
        sum += polynomial * exp(shape * log(shape * s) - shape * s - x) * step;
    }
    return sum / tgamma(shape);
}

static double plain_covariance(const Kernel *kernel, const Features *features, size_t p, size_t q)
{
    double sum = 0;
    for (size_t trend = 0; trend < features->trends; trend++)
        sum += trend_column(features, trend)[p] * trend_column(features, trend)[q];
    for (size_t v = 0; v < kernel->count + (p == q); v++) {
        const Variation *variation = &kernel->variation[v];
        double log_sizes = 0, step[INPUTS] = {0};
        for (size_t feature = FEATURE_ONE; feature < input_feature(INPUTS, ALONG); feature++) {
            const double *column = feature_column(features, feature);
            if (feature_axis(feature) == NO_INPUT)
                log_sizes += variation->coefficient[feature] * (column[p] + column[q]);
            else
                step[feature_axis(feature)] += variation->coefficient[feature] * (column[p] - column[q]);
        }
        double r = variation->correlation == CREASED ? fabs(step[0]) + fabs(step[1]) + fabs(step[2])
                                                     : hypot(hypot(step[0], step[1]), step[2]);
        sum += exp(log_sizes) * (p == q ? 1 : plain_correlation(variation->correlation, r));
    }
    return sum;
}

/* Predicts a site from those that are neither it nor set aside, by Gaussian elimination. */
static Verdict plain_verdict(double covariance[SITES][SITES], const Sites *sites, size_t site)
{
    double matrix[SITES * SITES], weight[SITES];
    size_t other[SITES], count = 0;
    for (size_t i = 0; i < SITES; i++)
        if (i != site && !sites->aside[i])
            other[count++] = i;
    for (size_t i = 0; i < count; i++) {
        weight[i] = covariance[site][other[i]];
        for (size_t j = 0; j < count; j++)
            matrix[i * count + j] = covariance[other[i]][other[j]];
    }
    lapack_int pivots[SITES];
    assert_int_equal(LAPACKE_dgesv(LAPACK_COL_MAJOR, count, 1, matrix, count, pivots, weight, count), 0);
    Verdict verdict = {sites->value[site], covariance[site][site]};
    for (size_t i = 0; i < count; i++) {
        verdict.error -= weight[i] * sites->value[other[i]];
        verdict.variance -= weight[i] * covariance[site][other[i]];
    }
    return verdict;
}

static void check_verdicts(const Process *process, double covariance[SITES][SITES], size_t skipped)
{
    for (size_t site = 0; site < SITES; site++) {
        if (site == skipped)
            continue;
        Verdict fast = process_verdict(process, site),
                plain = plain_verdict(covariance, process->sites, site);
        assert_near(fast.error, plain.error, 1e-6);
        assert_near(fast.variance / plain.variance, 1, 1e-4);
    }
}

TEST(closed_form_errors_are_those_of_leaving_each_site_out)
{
    for (size_t kind = 0; kind <= SURFACE_KINDS; kind++) {
        Fixture fixture = fixture_new(true, kind == SURFACE_KINDS);
        Tuner *tuner = tuner_at_random(&fixture, kind % SURFACE_KINDS, SITES);
        const Kernel *kernel = &tuner->knobs.kernel;
        Sites *sites = &tuner->patch->sites;
        Process *process = &tuner->patch->process;
        double covariance[SITES][SITES];
        for (size_t p = 0; p < SITES; p++)
            for (size_t q = 0; q <= p; q++)
                covariance[p][q] = covariance[q][p] =
                    plain_covariance(kernel, &sites->features, p, q) + (p == q ? sites->scatter[p] : 0);

        assert_true(isfinite(process_solve(process, kernel)));
        check_verdicts(process, covariance, SIZE_MAX);

        process_invert(process);
        process_forget(process, SET_ASIDE);
        sites->aside[SET_ASIDE] = true;
        check_verdicts(process, covariance, SET_ASIDE);

        sites->value[SET_ASIDE] = 1000;
        assert_true(isfinite(process_solve(process, kernel)));
        check_verdicts(process, covariance, SIZE_MAX);
        arena_clear(&fixture.arena);
    }
}

TEST(cells_hold_every_point_once_and_no_more_than_they_may)
{
    Fixture fixture = fixture_new(true, false);
    for (size_t capacity = 1; capacity <= SITES; capacity++) {
        Partition cells;
        assert_true(partition_points(&cells, &fixture.points, NULL, capacity, SITES, &fixture.arena));
        size_t seen[SITES] = {0};
        for (const Cell *cell = cells.cell; cell < cells.cell + cells.count; cell++) {
            assert_in_range(cell->count, 1, capacity);
            for (size_t i = 0; i < cell->count; i++)
                seen[cell->members[i]]++;
        }
        for (size_t row = 0; row < SITES; row++)
            assert_int_equal(seen[row], 1);
    }
    arena_clear(&fixture.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(closed_form_errors_are_those_of_leaving_each_site_out),
        cmocka_unit_test(cells_hold_every_point_once_and_no_more_than_they_may),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
