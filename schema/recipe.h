/* What to train, in users' terms: methods, parameters, inputs and targets by name, and back again. */
#pragma once

#include "engine/model/model.h"
#include "schema/dataset.h"
#include "schema/fields.h"

/* Reads `inputs`: names, "all", or if absent the data set's default, which a sweep of settings lacks.
 * The target is never among them. */
GStrv inputs_read(Fields *fields, const Dataset *dataset, const char *target);

/* The named columns, borrowed from the data set. A NULL target is BSFC. */
bool measurements_of(const Dataset *dataset, char *const *inputs, const char *target, Measurements *data,
                     Fault *fault);

/* Reads `params` for a method and resolves its defaults. */
bool recipe_read_params(Fields *fields, const Method *method, const Measurements *data, Recipe *recipe);
/* Reads `method` (default: auto) and `params`. */
bool recipe_read(Fields *fields, const Measurements *data, Recipe *recipe);
/* Every parameter, in the form that `recipe_read_params` takes. */
json_t *recipe_params_json(const Recipe *recipe, const Measurements *data);

/* A method and its parameter table, as /v1/methods lists it. */
json_t *method_json(const Method *method);

json_t *notes_fitted_json(const Notes *notes);
json_t *notes_warnings_json(const Notes *notes);

bool model_annotate_from(Model *model, const Dataset *dataset, const Measurements *data, const RowSet *rows,
                         const Metrics *validation, Fault *fault);
/* Gives a model of release 1.0.0 what only its document and its data set hold. */
bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault);
