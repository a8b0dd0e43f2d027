/* A map as a file: one structure, and a table of formats. The same map always gives the same bytes. */
#pragma once

#include "schema/operations/map_table.h"

/* All is borrowed. Calibration tables are maps too, with a layer for each setting. */
typedef struct {
    const Grid *grid;
    const Table *layers; /* a row for each cell, [y][x] */
    size_t shown_count;
    const Column *shown[MAX_INPUTS]; /* the layers for the formats that cannot hold all */
    const Column *low, *high;        /* the interval of shown[0], or NULL */
    const Column *fuel;              /* of a map of BSFC, else NULL */
    MapTable table;
    const double *valid;  /* [cell]: 0 where the values are only filled in */
    const char *invalid;  /* what such cells are called */
    const char *baseline; /* a model's id, or NULL */
    const Table *best;    /* one point, or NULL */
    const Table *means;   /* of a comparison, in one row; or NULL */
    const char *label;    /* the table's name in the file, or NULL */

    /* Where it came from. */
    const Model *model;
    const char *name; /* the model's, or NULL */
    const char *model_id, *dataset_id;
    const json_t *document;   /* the model's, which a workbook lists as it is */
    const char *dataset_name; /* these, like its id, only if the format `needs_dataset` and there is one */
    const Table *measurements;
} Map;

typedef bool MapWriter(GString *out, const Map *map, Fault *fault);
/* Changes the grid that was asked for into one that the format can hold, or refuses it. */
typedef bool GridAdapter(Grid *grid, const Model *model, Arena *arena, Fault *fault);

typedef struct {
    const char *name, *extension, *media_type;
    MapWriter *write;
    GridAdapter *adapt_grid; /* or NULL */
    Span span;
    TableContent content;
    const char *file_prefix; /* of a script, whose file name must be an identifier of MATLAB's */
    bool filled;             /* it has values outside the measured region too */
    bool needs_dataset;
    bool is_bare;   /* it has no room for the table's error */
    bool is_report; /* `write` gives the data of a page that draws it */
} MapFormat;

/* The member `format`; JSON by default. */
const MapFormat *map_format_read(Fields *fields);
/* `name` must be a format's. */
const MapFormat *map_format_named(const char *name);
/* The member `label`, or NULL. Formats that need a C identifier refuse the dots and brackets of DCM. */
const char *map_label_read(Fields *fields);

/* A map that is an answer's. */
Map map_of_answer(const MapRequest *request, const MapAnswer *answer, const MapTable *table);
/* A file's name, without its extension, from the model, `subject` or else the quantity, and the slice. */
char *map_file_stem(const Map *map, const MapFormat *format, const char *subject);

/* Members of the JSON object that is open: `"x":…,"y":…` and `"name":[[…],…]`. */
void grid_append_json(GString *out, const Grid *grid);
void layer_append_json(GString *out, const Grid *grid, const Column *layer);
