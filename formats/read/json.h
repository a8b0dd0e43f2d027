/* Users' JSON, in any encoding. */
#pragma once

#include "formats/read/frame.h"

/* Whether the bytes are meant as JSON. */
bool read_is_json(const char *bytes, size_t size);
/* Refuses duplicate keys, and more values than a budget of memory holds. */
json_t *read_json(const char *bytes, size_t size, Report *report);

/* From an array of objects: each name that any of them has is a column. */
Frame *points_frame(json_t *points, GString *pool, Report *report);
