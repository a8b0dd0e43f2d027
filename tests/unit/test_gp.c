/* The Gaussian process's fast paths, against plain ones. */
#include "base/numeric.h"
#include "base/random.h"
#include "engine/priors.h"
#include "estimators/gp/tuning.h"
#include "tests/unit/synthetic.h"
#include "tests/unit/unit.h"

#include <lapacke.h>

enum { SITES = 45, INPUTS = 3, EXCLUDED = 7 };

typedef struct {
    Arena arena;
    const Prior *prior;
    Points points;
    Observations sites;
} Fixture;

/* Speed, torque and one setting. */
static Fixture fixture_new(bool is_fuel, bool is_freeform)
{
    Fixture fixture = {.points = {.rows = SITES, .inputs = INPUTS}};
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
    Samples samples = {fixture.points, y, is_fuel ? 1 : NO_INPUT, .per_input = is_fuel ? 0 : NO_INPUT};
    fixture.prior = priors_for(&samples, &FITTED_PRIORS, arena);
    assert_non_null(fixture.prior);
    if (is_freeform)
        fixture.prior = fixture.prior->alternative;

    Observations *sites = &fixture.sites;
    *sites = (Observations){
        .value = y, .scatter = ARENA_NEW(arena, double, SITES), .excluded = ARENA_NEW(arena, bool, SITES)};
    assert_true(features_at(&sites->features, &fixture.prior->basis, &fixture.points, arena));
    for (size_t row = 0; row < SITES; row++) {
        y[row] = (y[row] - fixture.prior->basis.offset) / fixture.prior->basis.scale -
                 feature_column(&sites->features, FEATURE_MEAN)[row];
        sites->scatter[row] = row % 3 ? 0 : 1e-5;
    }
    return fixture;
}

static Tuner *tuner_at_random(Fixture *fixture, size_t kind, size_t patch_sites)
{
    Partition patches;
    assert_true(partition_points(&patches, &fixture->points, NULL, patch_sites, SITES, &fixture->arena));
    Tuner *tuner = tuner_new(fixture->prior, kind, &fixture->sites, &patches, &fixture->arena);
    assert_non_null(tuner);
    double score[MAX_HYPERPARAMETERS];
    Random random = random_stream(kind, 1);
    for (size_t k = 0; k < tuner->hyperparameters.count; k++)
        score[k] = 2 * random_uniform(&random) - 1;
    hyperparameters_set(&tuner->hyperparameters, score);
    return tuner;
}

static double loss_after_nudge(Tuner *tuner, size_t index, double nudge, double *gradient)
{
    Hyperparameters *hyperparameters = &tuner->hyperparameters;
    double loss, before = hyperparameters->score[index];
    Fault fault = {0};
    hyperparameters->score[index] += nudge;
    hyperparameters_set(hyperparameters, hyperparameters->score);
    assert_succeeds(tuner_loss(tuner, &(Context){0}, &loss, gradient, &fault), fault);
    hyperparameters->score[index] = before;
    return loss;
}

TEST(gradients_agree_with_finite_differences)
{
    for (size_t run = 0; run < 2 * (MAX_KERNELS + 1); run++) {
        Fixture fixture = fixture_new(run % 2, run / 2 == MAX_KERNELS);
        fixture.sites.excluded[EXCLUDED] = true;
        Tuner *tuner = tuner_at_random(&fixture, run / 2 % MAX_KERNELS, 30);
        assert_true(tuner->patches > 1);
        const double step = 1e-4;
        double gradient[MAX_HYPERPARAMETERS], unused[MAX_HYPERPARAMETERS];
        loss_after_nudge(tuner, 0, 0, gradient);
        for (size_t k = 0; k < tuner->hyperparameters.count; k++) {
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
    const double shape = correlation == MATERN_32_MULTISCALE ? 1 : 8, step = 0.1;
    double sum = 0;
    for (int i = -300; i < 40; i++) {
        double s = exp(i * step), x = s * (correlation == RATIONAL_QUADRATIC ? r * r / 2 : r);
        double polynomial = correlation == EXPONENTIAL_L1 || correlation == RATIONAL_QUADRATIC ? 1
                            : correlation == MATERN_52 ? 1 + x + x * x / 3
                                                       : 1 + x;
        sum += polynomial * exp(shape * log(shape * s) - shape * s - x) * step;
    }
    return sum / tgamma(shape);
}

static double plain_covariance(const Kernel *kernel, const FeatureMatrix *features, size_t p, size_t q)
{
    double sum = 0;
    for (size_t trend = 0; trend < features->basis->trends; trend++)
        sum += trend_column(features, trend)[p] * trend_column(features, trend)[q];
    for (size_t v = 0; v < kernel->count + (p == q); v++) {
        const KernelComponent *component = &kernel->component[v];
        double log_amplitudes = 0, step[INPUTS] = {0};
        for (size_t feature = FEATURE_ONE; feature < features->basis->features; feature++) {
            const double *column = feature_column(features, feature);
            if (features->basis->axis[feature] == NO_INPUT)
                log_amplitudes += component->coefficient[feature] * (column[p] + column[q]);
            else
                step[features->basis->axis[feature]] +=
                    component->coefficient[feature] * (column[p] - column[q]);
        }
        double r = component->correlation == EXPONENTIAL_L1 ? fabs(step[0]) + fabs(step[1]) + fabs(step[2])
                                                            : hypot(hypot(step[0], step[1]), step[2]);
        sum += exp(log_amplitudes) * (p == q ? 1 : plain_correlation(component->correlation, r));
    }
    return sum;
}

/* Predicts a site from those that are neither it nor excluded, by Gaussian elimination. */
static LooResidual plain_residual(double covariance[SITES][SITES], const Observations *sites, size_t site)
{
    double matrix[SITES * SITES], weight[SITES];
    size_t other[SITES], count = 0;
    for (size_t i = 0; i < SITES; i++)
        if (i != site && !sites->excluded[i])
            other[count++] = i;
    for (size_t i = 0; i < count; i++) {
        weight[i] = covariance[site][other[i]];
        for (size_t j = 0; j < count; j++)
            matrix[i * count + j] = covariance[other[i]][other[j]];
    }
    lapack_int pivots[SITES];
    assert_int_equal(LAPACKE_dgesv(LAPACK_COL_MAJOR, count, 1, matrix, count, pivots, weight, count), 0);
    LooResidual residual = {sites->value[site], covariance[site][site]};
    for (size_t i = 0; i < count; i++) {
        residual.error -= weight[i] * sites->value[other[i]];
        residual.variance -= weight[i] * covariance[site][other[i]];
    }
    return residual;
}

static void check_residuals(const Process *process, double covariance[SITES][SITES], size_t skipped)
{
    for (size_t site = 0; site < SITES; site++) {
        if (site == skipped)
            continue;
        LooResidual fast = process_residual(process, site),
                    plain = plain_residual(covariance, process->sites, site);
        assert_near(fast.error, plain.error, 1e-6);
        assert_near(fast.variance / plain.variance, 1, 1e-4);
    }
}

TEST(closed_form_errors_are_those_of_leaving_each_site_out)
{
    for (size_t kind = 0; kind <= MAX_KERNELS; kind++) {
        Fixture fixture = fixture_new(true, kind == MAX_KERNELS);
        Tuner *tuner = tuner_at_random(&fixture, kind % MAX_KERNELS, SITES);
        const Kernel *kernel = &tuner->hyperparameters.kernel;
        Observations *sites = &tuner->patch->sites;
        Process *process = &tuner->patch->process;
        double covariance[SITES][SITES];
        for (size_t p = 0; p < SITES; p++)
            for (size_t q = 0; q <= p; q++)
                covariance[p][q] = covariance[q][p] =
                    plain_covariance(kernel, &sites->features, p, q) + (p == q ? sites->scatter[p] : 0);

        assert_true(isfinite(process_solve(process, kernel)));
        check_residuals(process, covariance, SIZE_MAX);

        process_invert(process);
        process_remove(process, EXCLUDED);
        sites->excluded[EXCLUDED] = true;
        check_residuals(process, covariance, EXCLUDED);

        sites->value[EXCLUDED] = 1000;
        assert_true(isfinite(process_solve(process, kernel)));
        check_residuals(process, covariance, SIZE_MAX);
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
        for (const PartitionCell *cell = cells.cell; cell < cells.cell + cells.count; cell++) {
            assert_in_range(cell->count, 1, capacity);
            for (size_t i = 0; i < cell->count; i++)
                seen[cell->members[i]]++;
        }
        for (size_t row = 0; row < SITES; row++)
            assert_int_equal(seen[row], 1);
    }
    arena_clear(&fixture.arena);
}

TEST(an_unmeasured_model_has_the_covariance_of_its_prior)
{
    Fixture fixture = fixture_new(true, false);
    const void *state =
        priors_unmeasured(priors_for(&(Samples){fixture.points, .linear_input = 1, .per_input = 0},
                                     &FITTED_PRIORS, &fixture.arena),
                          &fixture.arena);
    double covariance[SITES][SITES], noise[SITES], mean[SITES], margin[SITES];
    const Method *method = method_find("auto");
    assert_true(
        method->covariance(state, &fixture.points, &fixture.points, *covariance, noise, &fixture.arena));
    assert_true(method->predict(state, &fixture.points, mean, margin, &fixture.arena));
    Hyperparameters usual;
    hyperparameters_init(&usual, fixture.prior->kernel, &fixture.prior->basis);
    for (size_t p = 0; p < SITES; p++) {
        assert_near(mean[p], feature_column(&fixture.sites.features, FEATURE_MEAN)[p], 1e-12);
        assert_near(margin[p], NORMAL_95 * sqrt(covariance[p][p] + noise[p]), 1e-12);
        assert_near(covariance[p][0] + (p ? 0 : noise[0]),
                    plain_covariance(&usual.kernel, &fixture.sites.features, p, 0), 1e-7);
    }
    arena_clear(&fixture.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(closed_form_errors_are_those_of_leaving_each_site_out),
        cmocka_unit_test(an_unmeasured_model_has_the_covariance_of_its_prior),
        cmocka_unit_test(cells_hold_every_point_once_and_no_more_than_they_may),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
