/* The kinds of surface that are tried, each with what is believed of its parameters before any data. */
#pragma once

#include "estimators/gp/kernel.h"

/* `gp` is the first alone; `auto` mixes them all. A freeform frame has just one, of its own. */
enum { SURFACE_KINDS = 4, MAX_KNOBS = (MAX_VARIATIONS + 1) * MAX_SHAPES };

/* A normal distribution: of a size's coefficient, or of the logarithm of a stretch's. */
typedef struct {
    double mean, deviation;
} Normal;

/* A coefficient that tuning may turn. Its setting is in deviations from the prior's mean. */
typedef struct {
    size_t variation, feature;
    Normal prior;
} Knob;

typedef struct {
    size_t count;
    Knob knob[MAX_KNOBS];
    double setting[MAX_KNOBS], min[MAX_KNOBS], max[MAX_KNOBS];
    Kernel kernel; /* as the settings make it */
} Knobs;

/* What its share of a mixture is called in a model's notes. */
const char *surface_share_name(size_t kind, const Frame *frame);
/* With every setting at 0. */
void knobs_init(Knobs *knobs, size_t kind, const Frame *frame);
/* Keeps the noise within what is plausible on a bench, or else what another kernel found. A smooth surface
 * would otherwise take a real step for noise. */
void knobs_limit_noise(Knobs *knobs, const Kernel *other);
/* Lifts that limit, and returns whether it held the noise back. */
bool knobs_free_noise(Knobs *knobs);
void knobs_turn(Knobs *knobs, const double *setting);
/* From derivatives by the places' embedding to derivatives by the settings. */
void knobs_chain(const Knobs *knobs, const Features *features, const Embedding *by_embedding,
                 double *by_setting);
