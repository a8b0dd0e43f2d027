/* The one way in for every route that takes a table: {"points": […]} or a file, raw or in a form. */
#pragma once

#include "formats/read/read.h"
#include "schema/dataset.h"
#include "server/http/request.h"

typedef struct {
    const Upload *file;  /* the table, if it came as a file */
    PointSheet points;   /* else these */
    Fields options;      /* the query's parameters and the JSON body's members; the handler finishes them */
    ReadOptions reading; /* those of the reader (col.*, sheet, …), already taken from them */
    Report report;       /* how it was read */
    Table *table;        /* canonical names and units, and `source_line` */
    bool is_optional;    /* set beforehand: a request without a table leaves it NULL */
} TableUpload;

/* Keeps every row, derives nothing and needs no particular column. Warnings go into the reply's headers. */
bool upload_read(Request *request, TableUpload *upload);
void upload_clear(TableUpload *upload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableUpload, upload_clear)

/* The steps of `upload_read`, for a route whose own options bear on the reading. `body` is NULL if the
 * request has none, which the first refuses. The second gathers the options, and the caller takes the
 * reader's. */
bool upload_require(Request *request, const Upload *body);
bool upload_open(Request *request, const Upload *body, TableUpload *upload);
bool upload_read_table(Request *request, TableUpload *upload);
/* Gives the error the members `columns`, `option` and `choices`, if the report has them. Returns false. */
bool upload_refuse(Request *request, const Report *report);
/* The same after the table was read: a column that the error misses may be there under another header. */
bool upload_refuse_table(Request *request, TableUpload *upload);

/* Sets the full-load or the motoring curve, if `file` or the option of that name gives it. `file` may be
 * NULL, and `decimal` is the mark to assume where the curve leaves it open, or 0. */
bool upload_add_curve(Dataset *dataset, bool motoring, const Upload *file, Fields *fields, char decimal,
                      Report *report);
