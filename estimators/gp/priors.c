#include "estimators/gp/priors.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* A prior that is left out leaves its feature out. */
typedef struct {
    Correlation correlation;
    Normal size, magnitude, speed_by_load;
    bool grows_with_load;                 /* in proportion, so that it is a variation of BSFC itself */
    const Normal *speed, *load, *setting; /* [InputFeature] */
} VariationPrior;

/* The priors of speed and load are rounded from an empirical Bayes fit to the engines of docs/accuracy.md.
 * Those of settings only say that one may matter much or not at all. */
#define INPUT(...) ((const Normal[INPUT_FEATURES]){__VA_ARGS__})
#define SPEED_STRETCHES [ALONG] = {0.2, 0.8}, [LOW_END] = {-1, 1.3}, [HIGH_END] = {-0.5, 1}
#define LOAD_STRETCHES [ALONG] = {0, 1}, [LOW_END] = {-0.3, 1}, [HIGH_END] = {-0.6, 1}
#define SETTING                                                                                              \
    INPUT([ALONG] = {-0.3, 1.2}, [LOW_END] = {-2, 1}, [HIGH_END] = {-2, 1}, [TILT] = {0, 0.3},               \
          [BOW] = {0, 0.3})

typedef struct {
    const char *share_name;
    size_t count;
    VariationPrior variation[MAX_VARIATIONS];
} Surface;

static const Surface SURFACES[SURFACE_KINDS] = {
    /* One surface, whose roughness varies over the map. */
    {"varied_share",
     1,
     {{LASTING, .size = {-3.3, 1}, .magnitude = {0.4, 0.6}, .speed_by_load = {-0.2, 0.25},
       .speed = INPUT(SPEED_STRETCHES, [TILT] = {0, 0.4}, [BOW] = {0.5, 0.5}),
       .load = INPUT(LOAD_STRETCHES, [BOW] = {0.8, 0.6}), .setting = SETTING}}},
    /* The efficiency of combustion, and apart from it the friction that rules light loads. */
    {"layered_share",
     2,
     {{SUPPLE, .size = {-3.6, 0.8}, .magnitude = {0.9, 0.3},
       .speed = INPUT(SPEED_STRETCHES, [BOW] = {0.3, 0.5}),
       .load = INPUT(LOAD_STRETCHES, [TILT] = {0.3, 0.6}), .setting = SETTING},
      {SUPPLE, .size = {-6, 1.5}, .speed = INPUT([ALONG] = {0.7, 0.5}),
       .load = INPUT([LOW_END] = {0.3, 0.5}, [TILT] = {-2.7, 1.3}),
       .setting = INPUT([ALONG] = {0.3, 1.2}, [TILT] = {0, 0.5})}}},
    /* A smooth surface, with creases where a calibration switches at some speed or load. */
    {"creased_share",
     2,
     {{SMOOTH, .size = {-3.5, 1}, .magnitude = {0.7, 0.4}, .speed = INPUT(SPEED_STRETCHES),
       .load = INPUT(LOAD_STRETCHES), .setting = SETTING},
      {CREASED, .size = {-4.3, 1}, .magnitude = {0.4, 0.6}, .speed_by_load = {-0.2, 0.25},
       .speed = INPUT([ALONG] = {-0.7, 0.6}, [TILT] = {0, 0.4}, [BOW] = {0.5, 0.5}),
       .load = INPUT([ALONG] = {-1, 0.8}, [LOW_END] = {-1.5, 1}, [BOW] = {0.8, 0.6}),
       .setting = INPUT([ALONG] = {-1.5, 1.2})}}},
    /* Much like a spline. It has few knobs, so it holds where the others are misled. */
    {"plain_share",
     1,
     {{SUPPLE, .size = {-2.5, 1}, .magnitude = {0.2, 0.3}, .speed = INPUT([ALONG] = {-0.2, 0.4}),
       .load = INPUT([ALONG] = {-0.2, 0.4}), .setting = INPUT([ALONG] = {-0.7, 1.2})}}},
};

/* For a freeform frame: a very smooth BSFC, and friction if the data show any. The priors are wide, because
 * such data may have been computed, or smoothed already. */
#define FREE_INPUT INPUT([ALONG] = {0, 1.2}, [LOW_END] = {-3, 2})
static const Surface FREEFORM = {
    "freeform_share",
    2,
    {{ANALYTIC, .size = {-3, 3}, .grows_with_load = true, .speed = FREE_INPUT, .load = FREE_INPUT,
      .setting = FREE_INPUT},
     {ANALYTIC, .size = {-4.5, 3}, .speed = INPUT([ALONG] = {-0.5, 1}, [LOW_END] = {-3, 2})}}};

static const VariationPrior NOISE = {UNRELATED, .size = {-6.4, 1}, .magnitude = {0.4, 0.15},
                                     .setting = INPUT([TILT] = {0, 0.4})};
static const VariationPrior FREEFORM_NOISE = {UNRELATED, .size = {-6.4, 2}, .magnitude = {1, 0.2}};
static const double PLAUSIBLE_NOISE = 0.01; /* near full load */
static const double FURTHEST_SETTING = 6;

static const Surface *surface_of(size_t kind, const Frame *frame)
{
    return frame->is_freeform ? &FREEFORM : &SURFACES[kind];
}

const char *surface_share_name(size_t kind, const Frame *frame)
{
    return surface_of(kind, frame)->share_name;
}

static void add_knob(Knobs *knobs, size_t variation, size_t feature, Normal prior)
{
    if (prior.deviation == 0)
        return;
    knobs->min[knobs->count] = -FURTHEST_SETTING;
    knobs->max[knobs->count] = FURTHEST_SETTING;
    knobs->knob[knobs->count++] = (Knob){variation, feature, prior};
}

static void add_variation(Knobs *knobs, size_t v, const VariationPrior *prior, const Frame *frame)
{
    knobs->kernel.variation[v].correlation = prior->correlation;
    knobs->kernel.variation[v].coefficient[FEATURE_LOG_LOAD] = prior->grows_with_load;
    add_knob(knobs, v, FEATURE_ONE, prior->size);
    if (frame->is_fuel)
        add_knob(knobs, v, FEATURE_LOG_MAGNITUDE, prior->magnitude);
    if (frame->speed_input != NO_INPUT)
        add_knob(knobs, v, FEATURE_SPEED_BY_LOAD, prior->speed_by_load);
    for (int input = 0; input < (int)frame->inputs; input++) {
        const Normal *priors = input == frame->speed_input  ? prior->speed
                               : input == frame->load_input ? prior->load
                                                            : prior->setting;
        for (InputFeature which = ALONG; priors && which < INPUT_FEATURES; which++)
            add_knob(knobs, v, input_feature(input, which), priors[which]);
    }
}

void knobs_init(Knobs *knobs, size_t kind, const Frame *frame)
{
    memset(knobs, 0, sizeof *knobs);
    const Surface *surface = surface_of(kind, frame);
    knobs->kernel.count = surface->count;
    for (size_t v = 0; v < knobs->kernel.count; v++)
        add_variation(knobs, v, &surface->variation[v], frame);
    add_variation(knobs, knobs->kernel.count, frame->is_freeform ? &FREEFORM_NOISE : &NOISE, frame);
    knobs_turn(knobs, knobs->setting);
}

static size_t noise_knob(const Knobs *knobs)
{
    size_t knob = 0;
    while (knobs->knob[knob].variation != knobs->kernel.count)
        knob++;
    return knob;
}

void knobs_limit_noise(Knobs *knobs, const Kernel *other)
{
    const double leeway = 1.25, found = other->variation[other->count].coefficient[FEATURE_ONE];
    double max = fmax(log(PLAUSIBLE_NOISE), found + log(leeway));
    size_t knob = noise_knob(knobs);
    knobs->max[knob] = (max - knobs->knob[knob].prior.mean) / knobs->knob[knob].prior.deviation;
}

bool knobs_free_noise(Knobs *knobs)
{
    const double nearly = 0.1;
    size_t knob = noise_knob(knobs);
    bool was_held = knobs->setting[knob] > knobs->max[knob] - nearly;
    knobs->max[knob] = FURTHEST_SETTING;
    return was_held;
}

void knobs_turn(Knobs *knobs, const double *setting)
{
    for (size_t i = 0; i < knobs->count; i++) {
        const Knob *knob = &knobs->knob[i];
        double value = knob->prior.mean + knob->prior.deviation * setting[i];
        knobs->setting[i] = setting[i];
        knobs->kernel.variation[knob->variation].coefficient[knob->feature] =
            feature_axis(knob->feature) == NO_INPUT ? value : exp(value);
    }
}

void knobs_chain(const Knobs *knobs, const Features *features, const Embedding *by_embedding,
                 double *by_setting)
{
    for (size_t i = 0; i < knobs->count; i++) {
        const Knob *knob = &knobs->knob[i];
        int axis = feature_axis(knob->feature);
        const double *by_place = axis == NO_INPUT ? embedded_size(by_embedding, knob->variation)
                                                  : embedded_axis(by_embedding, knob->variation, axis);
        by_setting[i] = knob->prior.deviation *
                        cblas_ddot(features->places, by_place, 1, feature_column(features, knob->feature), 1);
        if (axis != NO_INPUT)
            by_setting[i] *= knobs->kernel.variation[knob->variation].coefficient[knob->feature];
    }
}
