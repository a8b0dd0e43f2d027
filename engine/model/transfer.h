/* Transfer learning: a model with a prior learns only how its engine differs from that former model. It keeps
 * a copy of the former model, whose predictions reach the method as covariates. */
#pragma once

#include "engine/model/predictor.h"
#include "engine/priors.h"

/* The prior's response of that name, or NULL. */
const Predictor *transfer_source(const Model *prior, const char *name);
/* How a domain's points are put to one of the prior's responses, which is borrowed. The domain must have each
 * of the prior's inputs, and may have further settings. */
bool transfer_match(Former *former, const Domain *domain, const Model *prior, const Predictor *source,
                    Fault *fault);
/* `priors_of_change` for a predictor that has its former model and its axes. */
const Prior *transfer_prior(const Predictor *predictor, const Samples *space, Arena *arena);
/* Replaces the borrowed model with a copy of that one response. */
bool transfer_own(Former *former, Fault *fault);
/* Whether a model's response, which may be NULL, is the former one to the last bit. */
bool transfer_is_former(const Former *former, const Model *model, const Predictor *predictor);
/* Where the former model was measured, as points of the domain. False without memory. */
bool transfer_points(const Former *former, const Domain *domain, Arena *arena, Query *points);

/* The measurements, followed by the former model's points with what it predicts there. They have no say in
 * the fit, but set the ranges, the region and the scales, which a few new points could not. */
typedef struct {
    Measurements data;
    RowSet rows;
    bool is_superseded; /* the measurements outnumber the former points, and span them */
} ExtendedMeasurements;

bool transfer_extend(ExtendedMeasurements *extended, const Former *former, const Measurements *data,
                     const RowSet *rows, const Measured *measured, Arena *arena, Fault *fault);
