/* What to train, in users' terms: methods and their parameters by name, and what a fit chose. */
#pragma once

#include "engine/model/model.h"
#include "schema/fields.h"

/* Reads `method` (default: auto) and `params`. */
bool recipe_read(Fields *fields, const Measurements *data, Recipe *recipe);
/* Every parameter, in the form that `recipe_read` takes. */
json_t *recipe_params_json(const Recipe *recipe, const Measurements *data);

/* A method and its parameter table, as /v1/methods lists it. */
json_t *method_json(const Method *method);

json_t *notes_fitted_json(const Notes *notes);
