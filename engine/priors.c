#include "engine/priors.h"

#include "base/numeric.h"
#include "estimators/gp/ensemble.h"
#include "estimators/least_squares.h"

#include <math.h>
#include <string.h>

static const double ON_LINE = 1e-4;            /* of the fuel at full load: closer than any bench measures */
static const double PLAUSIBLE_NOISE = 0.01;    /* near full load, on a poor bench */
static const double PLAUSIBLE_NOISE_RATIO = 2; /* to the error of a former model */
static const double ROUNDING = 3e-5;           /* even computed data were written with only so many digits */
static const double HIGH_LOAD = 0.6;  /* the magnitude from which efficiency hardly changes with load */
static const double SAME_LOAD = 0.03; /* of the measured range: the scatter about a set point */
/* These make the intervals hold 95 % of the test points of docs/accuracy.md. A change has less to tune. */
static const double OPTIMISM = 5.5, CHANGE_OPTIMISM = 1.25;

/* The priors of one kernel component. Those of settings only say that one may matter much or not at all. */
typedef struct {
    Correlation correlation;
    Normal setting[INPUT_FEATURES];
} ComponentForm;

#define ANY_SETTING                                                                                          \
    {                                                                                                        \
        [ALONG] = {-0.3, 1.2}, [LOW_END] = {-2, 1}, [HIGH_END] = {-2, 1}, [TILT] = {0, 0.3}, [BOW] = {       \
            0,                                                                                               \
            0.3                                                                                              \
        }                                                                                                    \
    }

typedef struct {
    const char *share_name;
    size_t components;
    ComponentForm component[MAX_COMPONENTS];
} KernelForm;

static const KernelForm KERNELS[MAX_KERNELS] = {
    /* One surface, whose roughness varies over the map. */
    {"varied_share", 1, {{MATERN_32_MULTISCALE, ANY_SETTING}}},
    /* The efficiency of combustion, and apart from it the friction that rules light loads. */
    {"layered_share", 2, {{MATERN_32, ANY_SETTING}, {MATERN_32, {[ALONG] = {0.3, 1.2}, [TILT] = {0, 0.5}}}}},
    /* A smooth surface, with creases where a calibration switches at some speed or load. */
    {"creased_share", 2, {{MATERN_52, ANY_SETTING}, {EXPONENTIAL_L1, {[ALONG] = {-1.5, 1.2}}}}},
    /* Much like a spline. It has few hyperparameters, so it holds where the others are misled. */
    {"plain_share", 1, {{MATERN_32, {[ALONG] = {-0.7, 1.2}}}}},
};

/* About 0.2 % near full load, as on a good bench, and more in proportion at light load. */
static const Normal NOISE[ENGINE_FEATURES] = {
    [FEATURE_ONE] = {-6.4, 1}, [FEATURE_LOG_MAGNITUDE] = {0.4, 0.15}};
static const Normal NOISE_BY_SETTING[INPUT_FEATURES] = {[TILT] = {0, 0.4}};

/* A very smooth BSFC, and friction if the data show any. The priors are wide, because such data may have been
 * computed, or smoothed already. */
static const KernelForm FREEFORM = {
    "freeform_share",
    2,
    {{RATIONAL_QUADRATIC, {[ALONG] = {0, 1.2}, [LOW_END] = {-3, 2}}}, {.correlation = RATIONAL_QUADRATIC}}};
static const Normal FREEFORM_PRIORS[MAX_COMPONENTS][ENGINE_FEATURES] = {
    {[FEATURE_ONE] = {-3, 3},
     [FEATURE_LOG_FACTOR] = {1, 0},
     [OF_SPEED + ALONG] = {0, 1.2},
     [OF_SPEED + LOW_END] = {-3, 2},
     [OF_LOAD + ALONG] = {0, 1.2},
     [OF_LOAD + LOW_END] = {-3, 2}},
    {[FEATURE_ONE] = {-4.5, 3}, [OF_SPEED + ALONG] = {-0.5, 1}, [OF_SPEED + LOW_END] = {-3, 2}}};
static const Normal FREEFORM_NOISE[ENGINE_FEATURES] = {
    [FEATURE_ONE] = {-6.4, 2}, [FEATURE_LOG_MAGNITUDE] = {1, 0.2}};
static const double FREEFORM_SLOPE = 1.2; /* the constant BSFC that makes fuel about 1 near full load */

/* First the change itself: smooth, and about 1 % of the fuel. Then the former model's error, which is rough
 * and about as large as its intervals say. The new noise is in proportion to that too. */
static const KernelForm CHANGE = {
    "change_share", 2, {{MATERN_52, {[ALONG] = {-0.3, 1}}}, {EXPONENTIAL_L1, {[ALONG] = {0.8, 0.7}}}}};
#define CHANGE_OF_SIZE(mean)                                                                                 \
    {                                                                                                        \
        {[FEATURE_ONE] = {mean, 1},                                                                          \
         [FEATURE_LOG_MAGNITUDE] = {0.8, 0.3},                                                               \
         [OF_SPEED + ALONG] = {1.1, 0.6},                                                                    \
         [OF_LOAD + ALONG] = {1.1, 0.6}},                                                                    \
        {                                                                                                    \
            [FEATURE_ONE] = {-0.3, 0.5}, [FEATURE_LOG_FACTOR] = {1, 0}, [OF_SPEED + ALONG] = {2, 0.7},       \
            [OF_LOAD + ALONG] = {1, 0.7}, [OF_LOAD + LOW_END] = {                                            \
                0,                                                                                           \
                0.7                                                                                          \
            }                                                                                                \
        }                                                                                                    \
    }
static const Normal CHANGE_PRIORS[2][MAX_COMPONENTS][ENGINE_FEATURES] = {
    CHANGE_OF_SIZE(-5.3), CHANGE_OF_SIZE(-4.4)}; /* [is_fuel] */
static const Normal CHANGE_NOISE[ENGINE_FEATURES] = {
    [FEATURE_ONE] = {-0.6, 0.7}, [FEATURE_LOG_FACTOR] = {1, 0}};

/* Lays a table's row out by the basis's features. `setting` may be NULL. */
static void assign(Normal *coefficient, const Normal *row, const Normal *setting, const BasisBuilder *b)
{
    memcpy(coefficient, row, FIRST_INPUT_FEATURE * sizeof *row);
    if (b->speed == NO_INPUT)
        coefficient[FEATURE_SPEED_BY_LOAD] = (Normal){0};
    if (b->load == NO_INPUT)
        coefficient[FEATURE_LOG_MAGNITUDE] = (Normal){0};
    for (int input = 0; input < (int)b->basis->inputs; input++) {
        const Normal *own = input == b->speed ? row + OF_SPEED : input == b->load ? row + OF_LOAD : setting;
        if (own)
            memcpy(coefficient + first_feature(input), own, INPUT_FEATURES * sizeof *own);
    }
}

static void add_kernel(Prior *prior, const KernelForm *form, const Normal rows[][ENGINE_FEATURES],
                       const BasisBuilder *b)
{
    KernelPrior *kernel = &prior->kernel[prior->kernels++];
    kernel->share_name = form->share_name;
    kernel->components = form->components;
    for (size_t c = 0; c < form->components; c++) {
        kernel->correlation[c] = form->component[c].correlation;
        assign(kernel->coefficient[c], rows[c], form->component[c].setting, b);
    }
    const Normal *const noise[] = {
        [FROM_ENGINES] = NOISE, [FROM_NOTHING] = FREEFORM_NOISE, [FROM_FORMER] = CHANGE_NOISE};
    assign(kernel->coefficient[form->components], noise[b->origin],
           b->origin == FROM_ENGINES ? NOISE_BY_SETTING : NULL, b);
}

static double highest(const Points *points, int input)
{
    double top = input == NO_INPUT ? 0 : range_of(points->x[input], points->rows).max;
    return top > 0 ? top : 1;
}

/* From quantiles, because a mistyped value must not set the scale. */
static bool find_scale(BasisBuilder *b, const Samples *samples, Arena *arena)
{
    Basis *basis = b->basis;
    size_t rows = samples->points.rows;
    double *values = ARENA_UNSET(arena, double, rows);
    if (!values)
        return false;
    memcpy(values, samples->y, rows * sizeof *values);
    if (b->load != NO_INPUT) {
        for (size_t row = 0; row < rows; row++)
            values[row] /= fmax(samples->points.x[b->load][row], 0) / b->top_load + BASIS_CONSTANTS.idle_load;
        basis->scale = quantile(values, rows, 0.5);
    } else {
        const double deviations_between = 2.56; /* the normal distribution's 10 and 90 % */
        double low = quantile(values, rows, 0.1), high = quantile(values, rows, 0.9);
        basis->offset = (low + high) / 2;
        basis->scale = (high - low) / deviations_between / BASIS_CONSTANTS.plain_deviation;
    }
    if (!(basis->scale > 0))
        basis->scale = values[rows - 1] > values[0] ? values[rows - 1] - values[0] : 1;
    return true;
}

/* Data that were computed from one Willans line, or from a constant BSFC, owe nothing to other engines. */
static void follow_exact_line(BasisBuilder *b, const Samples *samples)
{
    const double *load = samples->points.x[b->load], *y = samples->y, scale = b->basis->scale;
    StraightLine line = least_squares_line(load, y, samples->points.rows);
    for (size_t row = 0; row < samples->points.rows; row++)
        if (!(fabs(line.intercept + line.slope * load[row] - y[row]) <= ON_LINE * scale))
            return;
    for (size_t i = 0; i < ENGINE_TRENDS; i++)
        b->trend[i].mean = 0;
    b->trend[TREND_FRICTION].mean = line.intercept / scale;
    b->trend[TREND_SLOPE].mean = line.slope * b->top_load / scale;
}

/* A target other than fuel may be nearly linear, as the logarithm of an emission often is. The kernels then
 * have that much less to explain, and at their usual size they would follow the noise. */
static void allow_for_linearity(Prior *prior, const Samples *samples)
{
    /* What a linear fit leaves of a curved surface's deviation, and the rows for each term that tell. */
    const double usual_rest = 0.3, min_rows_per_term = 3;
    /* The rest includes the noise, so the amplitude falls by its square; at most a hundredfold. */
    const double min_share = 0.1;
    size_t terms = samples->points.inputs + 1;
    double rows = (double)samples->points.rows, coefficient[MAX_INPUTS + 1];
    if (rows < min_rows_per_term * (double)terms)
        return;
    const double *x[MAX_INPUTS + 1] = {NULL};
    memcpy(x + 1, samples->points.unit, samples->points.inputs * sizeof *x);
    double squares = least_squares_fit(x, terms, samples->y, NULL, samples->points.rows, coefficient);
    double rest =
        sqrt(squares / (rows - (double)terms)) / (prior->basis.scale * BASIS_CONSTANTS.plain_deviation);
    for (KernelPrior *kernel = prior->kernel; kernel < prior->kernel + prior->kernels; kernel++)
        for (size_t c = 0; c < kernel->components && rest < usual_rest; c++)
            kernel->coefficient[c][FEATURE_ONE].mean += 2 * log(fmax(rest / usual_rest, min_share));
}

/* The samples may lack y. */
static Prior *prior_new(const Samples *samples, const EnginePriors *table, PriorOrigin origin,
                        const bool *is_new, Arena *arena)
{
    Prior *prior = ARENA_NEW(arena, Prior, 1);
    if (!prior)
        return NULL;
    bool is_fuel = samples->linear_input != NO_INPUT, is_freeform = origin == FROM_NOTHING;
    prior->subject = is_fuel ? "fuel per revolution" : "the target";
    prior->plausible_noise = origin == FROM_FORMER ? PLAUSIBLE_NOISE_RATIO : PLAUSIBLE_NOISE;
    prior->min_noise = is_freeform ? ROUNDING : 0;
    prior->comparable_magnitude = is_fuel ? HIGH_LOAD : 0;
    prior->optimism = origin == FROM_FORMER ? CHANGE_OPTIMISM : OPTIMISM;
    prior->may_be_computed = is_freeform;
    prior->basis.inputs = samples->points.inputs;
    prior->basis.scale = 1;

    BasisBuilder b = {&prior->basis,
                      &BASIS_CONSTANTS,
                      samples->per_input,
                      samples->linear_input,
                      origin,
                      is_new,
                      .top_speed = highest(&samples->points, samples->per_input),
                      .top_load = highest(&samples->points, samples->linear_input)};
    if (samples->y && !find_scale(&b, samples, arena))
        return NULL;
    if (is_freeform) {
        b.trend[TREND_SLOPE].mean = FREEFORM_SLOPE;
        add_kernel(prior, &FREEFORM, FREEFORM_PRIORS, &b);
    } else if (origin == FROM_FORMER) {
        add_kernel(prior, &CHANGE, CHANGE_PRIORS[is_fuel], &b);
    } else {
        memcpy(b.trend, table->trend, sizeof b.trend);
        if (is_fuel && samples->y)
            follow_exact_line(&b, samples);
        for (size_t kernel = 0; kernel < MAX_KERNELS; kernel++)
            add_kernel(prior, &KERNELS[kernel], table->kernel[kernel], &b);
        if (!is_fuel && samples->y)
            allow_for_linearity(prior, samples);
    }
    features_describe(&b);
    return prior;
}

/* A quadratic passes through any three loads, so they cannot show that BSFC has no pole. */
static bool has_four_loads(const Points *points, int load_axis)
{
    const double *load = points->unit[load_axis];
    double seen[4];
    size_t count = 0;
    for (size_t row = 0; row < points->rows && count < COUNT_OF(seen); row++) {
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= fabs(load[row] - seen[i]) > SAME_LOAD;
        if (is_new)
            seen[count++] = load[row];
    }
    return count == COUNT_OF(seen);
}

const Prior *priors_for(const Samples *samples, const EnginePriors *table, Arena *arena)
{
    Prior *prior = prior_new(samples, table, FROM_ENGINES, NULL, arena);
    if (!prior ||
        (samples->linear_input != NO_INPUT && !has_four_loads(&samples->points, samples->linear_input)))
        return prior;
    prior->alternative = prior_new(samples, table, FROM_NOTHING, NULL, arena);
    return prior->alternative ? prior : NULL;
}

const Prior *priors_of_change(const Samples *space, const bool *is_new, Arena *arena)
{
    return prior_new(space, NULL, FROM_FORMER, is_new, arena);
}

const void *priors_unmeasured(const Prior *prior, Arena *arena)
{
    Ensemble *ensemble = ARENA_UNSET(arena, Ensemble, 1);
    return prior && ensemble && ensemble_of_prior(ensemble, prior, arena) ? ensemble : NULL;
}
