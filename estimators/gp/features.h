/* What a Gaussian process knows of a place: columns of numbers that follow from its inputs alone. Every
 * parameter of a covariance is the coefficient of one such column. */
#pragma once

#include "estimators/method.h"

/* Columns are padded to whole vectors, so that no loop has a scalar tail. */
static inline size_t padded(size_t count)
{
    enum { LANES = 8 };
    return (count + LANES - 1) / LANES * LANES;
}

enum { ENGINE_TRENDS = 10 };

/* The scales of one data set. A value here is (y - offset) / scale: for fuel, about 1 at full load. */
typedef struct {
    size_t inputs;
    bool is_fuel;
    bool is_freeform;            /* nothing that is known of other engines is assumed */
    int speed_input, load_input; /* NO_INPUT unless `is_fuel` */
    double top_speed, top_load, offset, scale;
    double mean[ENGINE_TRENDS]; /* of fuel: the coefficients of FEATURE_MEAN */
} Frame;

/* An input's features. The first three stretch its axis: evenly, at its low end and at its high end. The
 * others say how a variation's logarithmic size changes along it: towards one end, or towards both. */
typedef enum { ALONG, LOW_END, HIGH_END, TILT, BOW, INPUT_FEATURES, STRETCHES = TILT } InputFeature;

enum {
    FEATURE_MAGNITUDE, /* the rough size of a value here, which errors are relative to */
    FEATURE_MEAN,      /* the value expected of any engine */
    FEATURE_ONE,       /* this and the next three shape a variation's logarithmic size */
    FEATURE_LOG_MAGNITUDE,
    FEATURE_LOG_LOAD, /* in a freeform frame */
    FEATURE_SPEED_BY_LOAD,
    FIRST_INPUT_FEATURE,
    MAX_SHAPES = FIRST_INPUT_FEATURE + INPUT_FEATURES * MAX_INPUTS,
    /* After the inputs' features come the trends: the ways in which one engine differs from that mean,
     * each scaled so that its coefficient has a standard normal prior. */
    MAX_TRENDS = ENGINE_TRENDS + 2 * MAX_INPUTS,
};

typedef struct {
    size_t places, stride;
    size_t inputs, trends;
    double *values; /* [feature][stride] */
} Features;

static inline size_t input_feature(size_t input, InputFeature which)
{
    return FIRST_INPUT_FEATURE + INPUT_FEATURES * input + which;
}

static inline double *feature_column(const Features *features, size_t feature)
{
    return features->values + feature * features->stride;
}

static inline double *trend_column(const Features *features, size_t trend)
{
    return feature_column(features, input_feature(features->inputs, ALONG) + trend);
}

bool frame_fit(Frame *frame, const Samples *samples, bool is_freeform);
void frame_archive(Frame *frame, size_t inputs, Archive *archive);

/* These fail only when the arena does. */
bool features_at(Features *features, const Frame *frame, const Points *at, Arena *arena);
bool features_subset(Features *subset, const Features *all, const size_t *places, size_t count, Arena *arena);
void features_archive(Features *features, const Frame *frame, size_t max_places, Archive *archive);
