#pragma once

#include "schema/json.h"

/* Compact, with the same digits as bulk numbers have. */
void json_append(GString *out, json_t *value);
