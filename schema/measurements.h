/* The columns of a data set that a model is fitted to, by name. */
#pragma once

#include "engine/model/measured.h"
#include "schema/dataset.h"
#include "schema/fields.h"

/* Reads `inputs`: names, "all", or if absent the data set's default, which a sweep of settings lacks.
 * The targets, which may be NULL, are never among them. */
GStrv inputs_read(Fields *fields, const Dataset *dataset, char *const *targets);
GStrv inputs_all(const Dataset *dataset, char *const *targets);

/* What "all" targets are: BSFC (without a load, the fuel flow) and each response that varies, less the
 * inputs, which may be NULL. */
GStrv dataset_targets(const Dataset *dataset, char *const *inputs);
/* Refuses a list that no model can have, and moves BSFC to its front. */
bool targets_check(Fields *fields, GStrv targets);

/* The named columns, borrowed from the data set. */
bool measurements_of(const Dataset *dataset, char *const *inputs, const char *target, Measurements *data,
                     Fault *fault);
