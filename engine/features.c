#include "engine/features.h"

#include "estimators/gp/ensemble.h"

#include <math.h>

const BasisConstants BASIS_CONSTANTS = {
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
 * target, in the units of `plain_deviation`, may move by as much as it varies, and need not keep in step.
 * A setting is swept because it matters, so a new one may do more. */
typedef struct {
    double gain, offset, slope, curvature, new_setting;
} ChangeTrends;
static const ChangeTrends FUEL_CHANGE = {0.04, 0.004, 0.015, 0, 0.06},
                          PLAIN_CHANGE = {0.2, 0.05, 0.002, 1.25, 0.05};
static const double MIN_FORMER_ERROR = 5e-4; /* so that new noise can show, if the former data had none */
static const double MAX_FORMER_ERROR = 10;   /* keeps the covariance well-conditioned */

/* A setting that the former model lacks usually has a best value, which moves with the other inputs. Its
 * trends go on beyond the measured range, as a few points span only a part of a sweep. */
static void describe_new_setting(BasisBuilder *b, size_t input, double deviation, TermId factor)
{
    const double interaction = 1.0 / 3; /* of its own effect: the best value stays within the sweep */
    size_t inputs = b->basis->inputs;
    TermId x = centred(b, input), slope = times(b, factor, x);
    add_trend(b, deviation, slope);
    add_trend(b, deviation, times(b, factor, bow(b, x)));
    for (size_t other = 0; inputs <= b->constants->max_crossed_inputs && other < inputs; other++)
        if (!b->is_new[other])
            add_trend(b, interaction * deviation,
                      times(b, slope, b->basis->feature[first_feature(other) + TILT]));
}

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
    TermId factor = is_fuel ? former : one;
    for (size_t input = 0; input < basis->inputs; input++)
        if (b->is_new[input])
            describe_new_setting(b, input, change->new_setting, factor);
        else
            add_trend(b, change->slope, times(b, factor, feature[first_feature(input) + TILT]));
}

/* Models of version 1 are loaded through this too, so a change to a formula needs a new constant that undoes
 * it. */
void features_describe(BasisBuilder *b)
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

void features_load_v1(void *state, size_t inputs, Archive *archive)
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
        features_describe(&b);
}
