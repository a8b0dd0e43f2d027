/* The papers' experiments, as the lists of methods that a user could have written. */
#pragma once

#include "estimators/method.h"
#include "schema/fields.h"

enum { MAX_CONTESTANTS = 64 };

typedef enum { PRESET_HOLDOUT, PRESET_PARTIALLY_SHARED, PRESET_NETWORK_SIZE } Preset;

/* Ends with NULL. */
extern const char *const preset_names[];

/* A new array, in the form of a request's `methods`. It reads the members that only that preset takes. */
json_t *preset_methods(Preset preset, Fields *fields);
/* Whether the forest paper has this method, and so gives it speed and power as inputs. */
bool forest_paper_has(const Method *method);
