/* Users' JSON, in any encoding. yajl parses it, so that bulk points go straight into cells; the rest becomes
 * jansson's tree. */
#pragma once

#include "formats/read/frame.h"

/* JSON points as a sheet: each name that any of them has is a column. It starts zeroed. */
typedef struct {
    GString *pool;
    Sheet *sheet;
    GPtrArray *names;
} PointSheet;

void point_sheet_clear(PointSheet *points);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PointSheet, point_sheet_clear)

/* Whether the bytes are meant as JSON. */
bool read_is_json(const char *bytes, size_t size);
/* Refuses duplicate keys, and more values than a budget of memory holds. If `points` is given, it takes the
 * list that is the whole document or its member "points", which is then empty in the result. */
json_t *read_json(const char *bytes, size_t size, PointSheet *points, Report *report);
/* Refuses the absence of points. */
Frame *points_frame(const PointSheet *points, Report *report);
