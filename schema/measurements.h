/* The columns of a data set that a model is fitted to, by name. */
#pragma once

#include "engine/model/measured.h"
#include "schema/dataset.h"
#include "schema/fields.h"

/* Reads `inputs`: names, "all", or if absent the data set's default, which a sweep of settings lacks.
 * The target is never among them. */
GStrv inputs_read(Fields *fields, const Dataset *dataset, const char *target);

/* The named columns, borrowed from the data set. A NULL target is BSFC. */
bool measurements_of(const Dataset *dataset, char *const *inputs, const char *target, Measurements *data,
                     Fault *fault);
