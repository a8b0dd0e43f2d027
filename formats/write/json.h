/* The one writer of JSON. A large answer is written straight into its buffer, member by member:
 *
 *     json_append_text(json_key(out, "name"), name);
 *
 * The brackets are the caller's. */
#pragma once

#include "formats/write/number.h"
#include "schema/json.h"

#include <stdbool.h>

/* Begins the next member of the open object, or with NULL the next item of the array. Returns `out`. */
GString *json_key(GString *out, const char *name);
/* NULL is null. */
void json_append(GString *out, const json_t *value);
/* NULL is null, and what is not UTF-8 is replaced. */
void json_append_text(GString *out, const char *text);
