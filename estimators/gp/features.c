#include "estimators/gp/features.h"

#include "base/numeric.h"
#include "base/vector.h"

#include <string.h>

/* Friction and pumping cost about as much fuel as this share of full load. */
static const double IDLE_LOAD = 0.1;
/* Down to about this share of full load, a map changes faster the lighter the load. */
static const double LIGHT_LOAD = 0.05;
/* Any other target is scaled to vary as much as an engine's fuel does about its trends. */
static const double PLAIN_DEVIATION = 0.05, PLAIN_MAGNITUDE = 0.3;
/* Curved features level off this far beyond the measured range, so that extrapolation is linear. */
static const double REACH = 1.25;
/* The range of loads, over the highest, whose logarithm is taken. */
static const double NO_LOAD = 1e-9, FAR_LOAD = 1e3;
/* The speed, over the highest, that is assumed where it is no input. */
static const double USUAL_SPEED = 0.6;

/* Fuel per revolution over its value near full load, with n and t the speed and load over their highest: a
 * Willans line whose slope and friction change with speed. `lug` is 1 at the lowest speed and soon fades.
 * The means and deviations were fitted to the engines of docs/accuracy.md. */
static const struct {
    double mean, deviation;
} ENGINE_PRIOR[ENGINE_TRENDS] = {
    {0.105, 0.04},  /* 1 */
    {-0.05, 0.05},  /* n */
    {0.11, 0.06},   /* n² */
    {0.95, 0.1},    /* t */
    {-0.32, 0.06},  /* t n */
    {0.32, 0.06},   /* t n² */
    {0.06, 0.06},   /* t² */
    {0.035, 0.05},  /* t³ */
    {0.035, 0.045}, /* t lug */
    {0.06, 0.07},   /* t² lug */
};
enum { TREND_FRICTION = 0, TREND_SLOPE = 3 };
static const double ON_LINE = 1e-4; /* of the fuel at full load: closer than any bench measures */
/* Deviations of the trends along any other input. */
static const double SETTING_ON_FRICTION = 0.01, SETTING_ON_SLOPE = 0.04;

/* A freeform frame expects a constant BSFC, and a quadratic about that. */
static const double FREEFORM_SLOPE = 1.2, QUADRATIC_DEVIATION = 0.1, OUTSIDE_DEVIATION = 0.04;
enum { MAX_CROSSED_INPUTS = 10 }; /* the products of more pairs would exceed MAX_TRENDS */

static double highest(const Points *points, int input)
{
    double top = 0;
    for (size_t row = 0; input != NO_INPUT && row < points->rows; row++)
        top = fmax(top, points->x[input][row]);
    return top > 0 ? top : 1;
}

/* Data that were computed from one Willans line, or from a constant BSFC, owe nothing to other engines. */
static void choose_mean(Frame *frame, const Samples *samples)
{
    const double *load = samples->points.x[frame->load_input], *y = samples->y;
    size_t rows = samples->points.rows, low = 0, high = 0;
    for (size_t row = 0; row < rows; row++) {
        low = load[row] < load[low] ? row : low;
        high = load[row] > load[high] ? row : high;
    }
    double slope = (y[high] - y[low]) / (load[high] - load[low]), at_zero = y[low] - slope * load[low];
    bool on_line = true;
    for (size_t row = 0; on_line && row < rows; row++)
        on_line = fabs(at_zero + slope * load[row] - y[row]) <= ON_LINE * frame->scale;
    for (size_t i = 0; !on_line && i < ENGINE_TRENDS; i++)
        frame->mean[i] = ENGINE_PRIOR[i].mean;
    if (on_line) {
        frame->mean[TREND_FRICTION] = at_zero / frame->scale;
        frame->mean[TREND_SLOPE] = slope * frame->top_load / frame->scale;
    }
}

/* Quantiles, because a mistyped value must not set the scale. */
bool frame_fit(Frame *frame, const Samples *samples, bool is_freeform)
{
    const Points *points = &samples->points;
    *frame = (Frame){.inputs = points->inputs,
                     .is_fuel = samples->is_fuel,
                     .is_freeform = is_freeform,
                     .speed_input = samples->is_fuel ? points->speed_input : NO_INPUT,
                     .load_input = samples->is_fuel ? points->load_input : NO_INPUT};
    frame->top_speed = highest(points, frame->speed_input);
    frame->top_load = highest(points, frame->load_input);

    SCRATCH(scratch);
    size_t rows = points->rows;
    double *values = ARENA_UNSET(&scratch, double, rows);
    if (!values)
        return false;
    memcpy(values, samples->y, rows * sizeof *values);
    if (frame->is_fuel) {
        for (size_t row = 0; row < rows; row++)
            values[row] /= fmax(points->x[frame->load_input][row], 0) / frame->top_load + IDLE_LOAD;
        frame->scale = quantile(values, rows, 0.5);
    } else {
        const double deviations_between = 2.56; /* the normal distribution's 10 and 90 % */
        double low = quantile(values, rows, 0.1), high = quantile(values, rows, 0.9);
        frame->offset = (low + high) / 2;
        frame->scale = (high - low) / deviations_between / PLAIN_DEVIATION;
    }
    if (!(frame->scale > 0))
        frame->scale = values[rows - 1] > values[0] ? values[rows - 1] - values[0] : 1;
    if (frame->is_fuel && is_freeform)
        frame->mean[TREND_SLOPE] = FREEFORM_SLOPE;
    else if (frame->is_fuel)
        choose_mean(frame, samples);
    return true;
}

static void input_archive(int *input, size_t inputs, Archive *archive)
{
    ARCHIVE_VALUE(archive, *input);
    archive_require(archive, *input >= NO_INPUT && *input < (int)inputs);
}

void frame_archive(Frame *frame, size_t inputs, Archive *archive)
{
    archive_count(archive, &frame->inputs, inputs, inputs);
    archive_flag(archive, &frame->is_fuel);
    archive_flag(archive, &frame->is_freeform);
    input_archive(&frame->speed_input, inputs, archive);
    input_archive(&frame->load_input, inputs, archive);
    archive_require(archive, frame->is_fuel
                                 ? frame->load_input != NO_INPUT
                                 : frame->load_input == NO_INPUT && frame->speed_input == NO_INPUT);
    ARCHIVE_VALUE(archive, frame->top_speed);
    ARCHIVE_VALUE(archive, frame->top_load);
    ARCHIVE_VALUE(archive, frame->offset);
    ARCHIVE_VALUE(archive, frame->scale);
    ARCHIVE_VALUE(archive, frame->mean);
}

/* A setting is any input but the speed and the load of a fuel model. */
static bool is_setting(const Frame *frame, size_t input)
{
    return (int)input != frame->speed_input && (int)input != frame->load_input;
}

static size_t trend_count(const Frame *frame)
{
    size_t inputs = frame->inputs;
    if (frame->is_freeform)
        return 2 + 2 * inputs + (inputs <= MAX_CROSSED_INPUTS ? inputs * (inputs - 1) / 2 : 0);
    size_t trends = frame->is_fuel ? ENGINE_TRENDS : 1;
    for (size_t input = 0; input < inputs; input++)
        trends += is_setting(frame, input) * (frame->is_fuel ? 2 : 1);
    return trends;
}

static Features unfilled(const Frame *frame, size_t places)
{
    return (Features){places, padded(places), frame->inputs, trend_count(frame), NULL};
}

static size_t feature_count(const Features *features)
{
    return input_feature(features->inputs, ALONG) + features->trends;
}

/* `along` is 0 to 1 over the measured range. */
static void describe_input(double *features, double along, double low_end)
{
    double tilt = clamp(2 * along - 1, -1, 1), high = clamp(along, 0, REACH);
    features[ALONG] = along;
    features[LOW_END] = low_end;
    features[HIGH_END] = high * high * high * high;
    features[TILT] = tilt;
    features[BOW] = tilt * tilt - 1.0 / 3;
}

static double centred(const Points *at, size_t input, size_t row)
{
    return clamp(2 * at->unit[input][row] - 1, -2 * REACH, 2 * REACH);
}

/* A freeform frame's trends: a quadratic in the inputs, times a factor that turns BSFC into fuel. */
static void describe_quadratic(const Frame *frame, const Points *at, size_t row, double factor, double *place)
{
    double *trend = place + input_feature(frame->inputs, ALONG), size = QUADRATIC_DEVIATION * factor;
    double outside = 0;
    *trend++ = 2 * size;
    for (size_t input = 0; input < frame->inputs; input++) {
        double x = centred(at, input, row);
        *trend++ = size * x;
        *trend++ = size * (x * x - 1.0 / 3);
        for (size_t other = 0; frame->inputs <= MAX_CROSSED_INPUTS && other < input; other++)
            *trend++ = size / 2 * x * centred(at, other, row);
        outside += fmax(fabs(x) - 1, 0);
    }
    /* Zero at every site, so no fit shrinks it: a formula need not hold beyond the data. */
    *trend = OUTSIDE_DEVIATION * outside;
}

static void describe_engine(const Frame *frame, const Points *at, size_t row, double *place)
{
    double t = at->x[frame->load_input][row] / frame->top_load, bent = clamp(t, 0, REACH);
    double n = USUAL_SPEED, lug = 0, *load = place + input_feature(frame->load_input, ALONG);
    place[FEATURE_MAGNITUDE] = fabs(t) + IDLE_LOAD;
    place[FEATURE_LOG_MAGNITUDE] = log(fmin(fabs(t), 1) + IDLE_LOAD);
    describe_input(load, t, log(fmax(t, 0) + LIGHT_LOAD) + fmin(t, 0) / IDLE_LOAD);
    if (frame->speed_input != NO_INPUT) {
        const double *speed = place + input_feature(frame->speed_input, ALONG);
        n = fmin(at->x[frame->speed_input][row] / frame->top_speed, REACH);
        lug = -speed[LOW_END];
        place[FEATURE_SPEED_BY_LOAD] = speed[TILT] * load[TILT];
    }

    if (frame->is_freeform) {
        place[FEATURE_LOG_LOAD] = log(clamp(t, NO_LOAD, FAR_LOAD));
        place[FEATURE_MEAN] = frame->mean[TREND_SLOPE] * t;
        describe_quadratic(frame, at, row, t, place);
        return;
    }

    const double shapes[ENGINE_TRENDS] = {1,         n,        n * n,           t,       t * n,
                                          t * n * n, t * bent, t * bent * bent, t * lug, t * bent * lug};
    double *trend = place + input_feature(frame->inputs, ALONG);
    for (size_t i = 0; i < ENGINE_TRENDS; i++) {
        place[FEATURE_MEAN] += frame->mean[i] * shapes[i];
        *trend++ = ENGINE_PRIOR[i].deviation * shapes[i];
    }
    for (size_t input = 0; input < frame->inputs; input++) {
        if (is_setting(frame, input)) {
            *trend++ = SETTING_ON_FRICTION * place[input_feature(input, TILT)];
            *trend++ = SETTING_ON_SLOPE * place[input_feature(input, TILT)] * t;
        }
    }
}

static void describe(const Frame *frame, const Points *at, size_t row, double *place)
{
    const double low_end_width = 0.2;
    place[FEATURE_ONE] = 1;
    place[FEATURE_MEAN] = place[FEATURE_LOG_MAGNITUDE] = place[FEATURE_LOG_LOAD] =
        place[FEATURE_SPEED_BY_LOAD] = 0;
    for (size_t input = 0; input < frame->inputs; input++) {
        double unit = at->unit[input][row];
        if ((int)input != frame->load_input)
            describe_input(place + input_feature(input, ALONG), unit,
                           -exp(-fmax(unit / low_end_width, -0.5)));
    }
    if (frame->is_fuel) {
        describe_engine(frame, at, row, place);
        return;
    }
    double *trend = place + input_feature(frame->inputs, ALONG);
    place[FEATURE_MAGNITUDE] = PLAIN_MAGNITUDE;
    if (frame->is_freeform) {
        describe_quadratic(frame, at, row, 1, place);
        return;
    }
    *trend++ = 2 * PLAIN_DEVIATION;
    for (size_t input = 0; input < frame->inputs; input++)
        *trend++ = PLAIN_DEVIATION * centred(at, input, row);
}

bool features_at(Features *features, const Frame *frame, const Points *at, Arena *arena)
{
    *features = unfilled(frame, at->rows);
    size_t count = feature_count(features);
    features->values = ARENA_NEW(arena, double, features->stride *count);
    for (size_t row = 0; features->values && row < at->rows; row++) {
        double place[MAX_SHAPES + MAX_TRENDS];
        describe(frame, at, row, place);
        for (size_t feature = 0; feature < count; feature++)
            feature_column(features, feature)[row] = place[feature];
    }
    return features->values != NULL;
}

bool features_subset(Features *subset, const Features *all, const size_t *places, size_t count, Arena *arena)
{
    *subset = (Features){count, padded(count), all->inputs, all->trends, NULL};
    subset->values = ARENA_NEW(arena, double, subset->stride *feature_count(all));
    for (size_t feature = 0; subset->values && feature < feature_count(all); feature++)
        for (size_t i = 0; i < count; i++)
            feature_column(subset, feature)[i] = feature_column(all, feature)[places[i]];
    return subset->values != NULL;
}

void features_archive(Features *features, const Frame *frame, size_t max_places, Archive *archive)
{
    archive_count(archive, &features->places, 1, max_places);
    if (archive->loading)
        *features = unfilled(frame, features->places);
    ARCHIVE_ARRAY(archive, features->values, features->stride * feature_count(features));
}
