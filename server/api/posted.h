/* The one way in for every route that takes a table. */
#pragma once

#include "formats/read/read.h"
#include "server/http/request.h"

typedef struct {
    Table *table;    /* canonical names and units, and `source_line` */
    bool was_json;   /* else it was a file */
    json_t *options; /* the query's parameters and the JSON body's other members, less those of the reader */
    Report report;   /* how it was read */
} Posted;

/* Reads {"points": […]} or a file, raw or in a form, under the reader's options (col.*, sheet, …). It keeps
 * every row, derives nothing and needs no particular column. Its warnings go into the reply's headers.
 * Read `options` with `fields_of_query`. */
bool posted_read(Request *request, Posted *posted);
void posted_clear(Posted *posted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Posted, posted_clear)

/* The two steps of `posted_read`, for a route whose own options bear on the reading. The first fills all but
 * `table`, and leaves a JSON body's `points` among the options. */
bool posted_open(Request *request, const Upload *upload, Posted *posted);
bool posted_read_table(Request *request, const Upload *upload, ReadOptions *options, Posted *posted);
/* Gives the error the members `columns`, `option` and `choices`, if the report has them. Returns false. */
bool posted_refuse(Request *request, const Report *report);
