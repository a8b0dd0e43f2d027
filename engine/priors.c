#include "engine/priors.h"

#include "base/numeric.h"
#include "estimators/gp/ensemble.h"
#include "estimators/least_squares.h"

#include <math.h>
#include <string.h>

/* Every number in the features' formulas, but for those that the data set. */
typedef struct {
    double idle_load, light_load, low_end_width, reach, usual_speed, min_load, max_load;
    double plain_deviation, plain_magnitude, setting_on_friction, setting_on_slope;
    double quadratic_deviation, outside_deviation;
    size_t max_crossed_inputs;
} BasisConstants;

static const BasisConstants CONSTANTS = {
    .idle_load = 0.1,     /* friction and pumping cost about as much fuel as this share of full load */
    .light_load = 0.05,   /* down to about this share, a map changes faster the lighter the load */
    .low_end_width = 0.2, /* of the range: about as far as an engine lugs above its lowest speed */
    .reach = 1.25,        /* curved features level off here, so that extrapolation is linear */
    .usual_speed = 0.6,   /* over the highest: mid-range, where speed is no input */
    .min_load = 1e-9,     /* this and the next keep the load's logarithm finite */
    .max_load = 1e3,
    /* Any other target is scaled to vary as much as an engine's fuel does about its trends. */
    .plain_deviation = 0.05,
    .plain_magnitude = 0.3,
    /* Over its range, a setting changes friction by about a tenth and efficiency by a few per cent. */
    .setting_on_friction = 0.01,
    .setting_on_slope = 0.04,
    .quadratic_deviation = 0.1, /* a freeform BSFC varies by about a tenth */
    .outside_deviation = 0.04,  /* and its formula need not hold beyond the data */
    .max_crossed_inputs = 10,   /* the products of more pairs would exceed MAX_TRENDS */
};

static const double ON_LINE = 1e-4;            /* of the fuel at full load: closer than any bench measures */
static const double PLAUSIBLE_NOISE = 0.01;    /* near full load, on a poor bench */
static const double PLAUSIBLE_NOISE_RATIO = 2; /* to the error of a former model */
static const double ROUNDING = 3e-5;           /* even computed data were written with only so many digits */
static const double HIGH_LOAD = 0.6;  /* the magnitude from which efficiency hardly changes with load */
static const double SAME_LOAD = 0.03; /* of the measured range: the scatter about a set point */
/* These make the intervals hold 95 % of the test points of docs/accuracy.md. A change has less to tune. */
static const double OPTIMISM = 5.5, CHANGE_OPTIMISM = 1.25;

enum { TREND_FRICTION = 0, TREND_SLOPE = 3 };

/* What a prior starts from: other engines, nothing but smoothness, or a former model of this engine. */
typedef enum { FROM_ENGINES, FROM_NOTHING, FROM_FORMER } PriorOrigin;

/* A basis in the making. */
typedef struct {
    Basis *basis;
    const BasisConstants *constants;
    int speed, load; /* the inputs, where y is fuel; else NO_INPUT */
    PriorOrigin origin;
    double top_speed, top_load;
    Normal trend[ENGINE_TRENDS];
} BasisBuilder;

static TermId constant(BasisBuilder *b, double value)
{
    return basis_add(b->basis, (Term){TERM_CONSTANT, .p = value});
}

static TermId apply(BasisBuilder *b, TermKind kind, TermId a)
{
    return basis_add(b->basis, (Term){kind, .a = a});
}

static TermId linear(BasisBuilder *b, TermId a, double slope, double intercept)
{
    return basis_add(b->basis, (Term){TERM_LINEAR, a, .p = slope, .q = intercept});
}

static TermId within(BasisBuilder *b, TermId a, double min, double max)
{
    return basis_add(b->basis, (Term){TERM_CLAMP, a, .p = min, .q = max});
}

static TermId plus(BasisBuilder *b, TermId a, double weight, TermId other)
{
    return basis_add(b->basis, (Term){TERM_SUM, a, other, .p = weight});
}

static TermId times(BasisBuilder *b, TermId a, TermId other)
{
    return basis_add(b->basis, (Term){TERM_PRODUCT, a, other, .p = 0});
}

/* x² less its mean over -1..1. */
static TermId bow(BasisBuilder *b, TermId x)
{
    return linear(b, times(b, x, x), 1, -1.0 / 3);
}

static TermId centred(BasisBuilder *b, size_t input)
{
    double reach = 2 * b->constants->reach;
    return within(b, linear(b, apply(b, TERM_UNIT, input), 2, -1), -reach, reach);
}

static void add_trend(BasisBuilder *b, double deviation, TermId shape)
{
    b->basis->trend[b->basis->trends++] = linear(b, shape, deviation, 0);
}

static size_t first_feature(size_t input)
{
    return FIRST_INPUT_FEATURE + INPUT_FEATURES * input;
}

/* `along` is 0 to 1 over the measured range. */
static void describe_input(BasisBuilder *b, size_t input, TermId along, TermId low_end)
{
    TermId *feature = b->basis->feature + first_feature(input);
    TermId high = within(b, along, 0, b->constants->reach), square = times(b, high, high);
    feature[ALONG] = along;
    feature[LOW_END] = low_end;
    feature[HIGH_END] = times(b, square, square);
    feature[TILT] = within(b, linear(b, along, 2, -1), -1, 1);
    feature[BOW] = bow(b, feature[TILT]);
    for (size_t which = ALONG; which < TILT; which++)
        b->basis->axis[first_feature(input) + which] = (int)input;
}

/* A freeform basis's trends: a quadratic in the inputs, times a factor that turns BSFC into fuel. */
static void describe_quadratic(BasisBuilder *b, TermId factor)
{
    size_t inputs = b->basis->inputs;
    double deviation = b->constants->quadratic_deviation;
    TermId x[MAX_INPUTS], outside = constant(b, 0);
    add_trend(b, 2 * deviation, factor);
    for (size_t input = 0; input < inputs; input++) {
        x[input] = centred(b, input);
        TermId slope = times(b, factor, x[input]);
        add_trend(b, deviation, slope);
        add_trend(b, deviation, times(b, factor, bow(b, x[input])));
        for (size_t other = 0; inputs <= b->constants->max_crossed_inputs && other < input; other++)
            add_trend(b, deviation / 2, times(b, slope, x[other]));
        outside = plus(b, outside, 1, within(b, linear(b, apply(b, TERM_ABS, x[input]), 1, -1), 0, INFINITY));
    }
    add_trend(b, b->constants->outside_deviation, outside); /* zero at every site, so no fit shrinks it */
}

static void describe_willans(BasisBuilder *b, TermId t)
{
    const BasisConstants *c = b->constants;
    TermId *feature = b->basis->feature, n = constant(b, c->usual_speed), lug = constant(b, 0);
    if (b->speed != NO_INPUT) {
        n = within(b, linear(b, apply(b, TERM_INPUT, b->speed), 1 / b->top_speed, 0), -INFINITY, c->reach);
        lug = linear(b, feature[first_feature(b->speed) + LOW_END], -1, 0);
    }
    TermId bent = within(b, t, 0, c->reach), n2 = times(b, n, n), t2 = times(b, t, bent);
    TermId tn = times(b, t, n), tn2 = times(b, t, n2), t3 = times(b, t2, bent);
    TermId t_lug = times(b, t, lug), t2_lug = times(b, t2, lug);
    const TermId shape[ENGINE_TRENDS] = {feature[FEATURE_ONE], n, n2, t, tn, tn2, t2, t3, t_lug, t2_lug};
    for (size_t i = 0; i < ENGINE_TRENDS; i++) {
        feature[FEATURE_MEAN] = plus(b, feature[FEATURE_MEAN], b->trend[i].mean, shape[i]);
        add_trend(b, b->trend[i].deviation, shape[i]);
    }
    for (int input = 0; input < (int)b->basis->inputs; input++) {
        if (input != b->speed && input != b->load) {
            add_trend(b, c->setting_on_friction, feature[first_feature(input) + TILT]);
            add_trend(b, c->setting_on_slope, times(b, feature[first_feature(input) + TILT], t));
        }
    }
}

static void describe_fuel(BasisBuilder *b)
{
    const BasisConstants *c = b->constants;
    TermId *feature = b->basis->feature;
    TermId t = linear(b, apply(b, TERM_INPUT, b->load), 1 / b->top_load, 0);
    TermId loaded = apply(b, TERM_LOG, linear(b, within(b, t, 0, INFINITY), 1, c->light_load));
    describe_input(b, b->load, t, plus(b, loaded, 1 / c->idle_load, within(b, t, -INFINITY, 0)));
    feature[FEATURE_MAGNITUDE] = linear(b, apply(b, TERM_ABS, t), 1, c->idle_load);
    feature[FEATURE_LOG_MAGNITUDE] =
        apply(b, TERM_LOG, within(b, feature[FEATURE_MAGNITUDE], 0, 1 + c->idle_load));
    if (b->speed != NO_INPUT)
        feature[FEATURE_SPEED_BY_LOAD] =
            times(b, feature[first_feature(b->speed) + TILT], feature[first_feature(b->load) + TILT]);
    if (b->origin == FROM_NOTHING) {
        feature[FEATURE_LOG_FACTOR] = apply(b, TERM_LOG, within(b, t, c->min_load, c->max_load));
        feature[FEATURE_MEAN] = linear(b, t, b->trend[TREND_SLOPE].mean, 0);
        describe_quadratic(b, t);
    } else if (b->origin == FROM_ENGINES) {
        describe_willans(b, t);
    }
}

static void describe_plain(BasisBuilder *b)
{
    const BasisConstants *c = b->constants;
    TermId one = b->basis->feature[FEATURE_ONE];
    b->basis->feature[FEATURE_MAGNITUDE] = constant(b, c->plain_magnitude);
    if (b->origin == FROM_NOTHING) {
        describe_quadratic(b, one);
    } else if (b->origin == FROM_ENGINES) {
        add_trend(b, 2 * c->plain_deviation, one);
        for (size_t input = 0; input < b->basis->inputs; input++)
            add_trend(b, c->plain_deviation, centred(b, input));
    }
}

/* The deviations of a change's trends. A new calibration, fuel or part moves fuel by a few per cent. Another
 * target, in the units of `plain_deviation`, may move by as much as it varies, and need not keep in step. */
typedef struct {
    double gain, offset, slope, curvature;
} ChangeTrends;
static const ChangeTrends FUEL_CHANGE = {0.04, 0.004, 0.015, 0}, PLAIN_CHANGE = {0.2, 0.05, 0.002, 1.25};
static const double MIN_FORMER_ERROR = 5e-4; /* so that new noise can show, if the former data had none */
static const double MAX_FORMER_ERROR = 10;   /* keeps the covariance well-conditioned */

static void describe_change(BasisBuilder *b)
{
    Basis *basis = b->basis;
    TermId *feature = basis->feature, one = feature[FEATURE_ONE];
    TermId former = linear(b, apply(b, TERM_COVARIATE, COVARIATE_FORMER), 1 / basis->scale,
                           -basis->offset / basis->scale);
    TermId error = linear(b, apply(b, TERM_COVARIATE, COVARIATE_DEVIATION), 1 / basis->scale, 0);
    feature[FEATURE_MEAN] = former;
    feature[FEATURE_LOG_FACTOR] = apply(b, TERM_LOG, within(b, error, MIN_FORMER_ERROR, MAX_FORMER_ERROR));
    bool is_fuel = b->load != NO_INPUT;
    const ChangeTrends *change = is_fuel ? &FUEL_CHANGE : &PLAIN_CHANGE;
    add_trend(b, change->gain, former);
    add_trend(b, change->offset, one);
    add_trend(b, change->curvature, times(b, former, former));
    for (size_t input = 0; input < basis->inputs; input++)
        add_trend(b, change->slope, times(b, is_fuel ? former : one, feature[first_feature(input) + TILT]));
}

/* Completes a basis that has its inputs, offset and scale. Models of version 1 are loaded through it too. */
static void describe(BasisBuilder *b)
{
    const BasisConstants *c = b->constants;
    Basis *basis = b->basis;
    TermId zero = constant(b, 0), one = constant(b, 1);
    basis->features = first_feature(basis->inputs);
    for (size_t feature = 0; feature < basis->features; feature++) {
        basis->feature[feature] = feature == FEATURE_ONE ? one : zero;
        basis->axis[feature] = NO_INPUT;
    }
    for (int input = 0; input < (int)basis->inputs; input++) {
        if (input == b->load)
            continue;
        TermId unit = apply(b, TERM_UNIT, input);
        TermId exponent = within(b, linear(b, unit, -1 / c->low_end_width, 0), -INFINITY, 0.5);
        describe_input(b, input, unit, linear(b, apply(b, TERM_EXP, exponent), -1, 0));
    }
    if (b->load != NO_INPUT)
        describe_fuel(b);
    else
        describe_plain(b);
    if (b->origin == FROM_FORMER)
        describe_change(b);
}

void priors_load_v1(void *state, size_t inputs, Archive *archive)
{
    /* What release 1.0.0 was compiled with. These must never change. */
    static const BasisConstants constants = {0.1,  0.05, 0.2,  1.25, 0.6, 1e-9, 1e3,
                                             0.05, 0.3,  0.01, 0.04, 0.1, 0.04, 10};
    static const double deviation[] = {0.04, 0.05, 0.06, 0.1, 0.06, 0.06, 0.06, 0.05, 0.045, 0.07};

    Basis *basis = &((Ensemble *)state)->basis;
    BasisBuilder b = {basis, &constants, .origin = FROM_ENGINES};
    bool is_fuel = false, is_freeform = false;
    archive_count(archive, &basis->inputs, inputs, inputs);
    archive_flag(archive, &is_fuel);
    archive_flag(archive, &is_freeform);
    b.origin = is_freeform ? FROM_NOTHING : FROM_ENGINES;
    ARCHIVE_VALUE(archive, b.speed);
    ARCHIVE_VALUE(archive, b.load);
    ARCHIVE_VALUE(archive, b.top_speed);
    ARCHIVE_VALUE(archive, b.top_load);
    ARCHIVE_VALUE(archive, basis->offset);
    ARCHIVE_VALUE(archive, basis->scale);
    for (size_t i = 0; i < COUNT_OF(deviation); i++) {
        ARCHIVE_VALUE(archive, b.trend[i].mean);
        b.trend[i].deviation = deviation[i];
    }
    if (archive_require(archive, b.speed >= NO_INPUT && b.speed < (int)inputs && b.load >= NO_INPUT &&
                                     b.load < (int)inputs))
        describe(&b);
}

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
    double top = 0;
    for (size_t row = 0; input != NO_INPUT && row < points->rows; row++)
        top = fmax(top, points->x[input][row]);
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
            values[row] /= fmax(samples->points.x[b->load][row], 0) / b->top_load + CONSTANTS.idle_load;
        basis->scale = quantile(values, rows, 0.5);
    } else {
        const double deviations_between = 2.56; /* the normal distribution's 10 and 90 % */
        double low = quantile(values, rows, 0.1), high = quantile(values, rows, 0.9);
        basis->offset = (low + high) / 2;
        basis->scale = (high - low) / deviations_between / CONSTANTS.plain_deviation;
    }
    if (!(basis->scale > 0))
        basis->scale = values[rows - 1] > values[0] ? values[rows - 1] - values[0] : 1;
    return true;
}

/* Data that were computed from one Willans line, or from a constant BSFC, owe nothing to other engines. */
static void follow_exact_line(BasisBuilder *b, const Samples *samples)
{
    const double *load = samples->points.x[b->load], *y = samples->y, scale = b->basis->scale;
    size_t rows = samples->points.rows, low = 0, high = 0;
    for (size_t row = 0; row < rows; row++) {
        low = load[row] < load[low] ? row : low;
        high = load[row] > load[high] ? row : high;
    }
    double slope = (y[high] - y[low]) / (load[high] - load[low]), at_zero = y[low] - slope * load[low];
    for (size_t row = 0; row < rows; row++)
        if (!(fabs(at_zero + slope * load[row] - y[row]) <= ON_LINE * scale))
            return;
    for (size_t i = 0; i < ENGINE_TRENDS; i++)
        b->trend[i].mean = 0;
    b->trend[TREND_FRICTION].mean = at_zero / scale;
    b->trend[TREND_SLOPE].mean = slope * b->top_load / scale;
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
    double rest = sqrt(squares / (rows - (double)terms)) / (prior->basis.scale * CONSTANTS.plain_deviation);
    for (KernelPrior *kernel = prior->kernel; kernel < prior->kernel + prior->kernels; kernel++)
        for (size_t c = 0; c < kernel->components && rest < usual_rest; c++)
            kernel->coefficient[c][FEATURE_ONE].mean += 2 * log(fmax(rest / usual_rest, min_share));
}

/* The samples may lack y. */
static Prior *prior_new(const Samples *samples, const EnginePriors *table, PriorOrigin origin, Arena *arena)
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
                      &CONSTANTS,
                      samples->per_input,
                      samples->linear_input,
                      origin,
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
    describe(&b);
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
    Prior *prior = prior_new(samples, table, FROM_ENGINES, arena);
    if (!prior ||
        (samples->linear_input != NO_INPUT && !has_four_loads(&samples->points, samples->linear_input)))
        return prior;
    prior->alternative = prior_new(samples, table, FROM_NOTHING, arena);
    return prior->alternative ? prior : NULL;
}

const Prior *priors_of_change(const Samples *space, Arena *arena)
{
    return prior_new(space, NULL, FROM_FORMER, arena);
}

const void *priors_unmeasured(const Prior *prior, Arena *arena)
{
    Ensemble *ensemble = ARENA_UNSET(arena, Ensemble, 1);
    return prior && ensemble && ensemble_of_prior(ensemble, prior, arena) ? ensemble : NULL;
}
