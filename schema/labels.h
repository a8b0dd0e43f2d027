/* What users call a stored thing: its name and its tags. */
#pragma once

#include "schema/fields.h"

/* A new object of those of `name` and `tags` that are given. */
json_t *labels_read(Fields *fields);
