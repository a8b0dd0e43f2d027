/* A map as a file: one structure, and a writer for each format. The same map always gives the same bytes. */
#pragma once

#include "engine/answers/map.h"
#include "schema/fields.h"
#include "schema/table.h"

/* All is borrowed. Calibration tables are maps too, with a layer for each setting. */
typedef struct {
    const Grid *grid;
    const Table *layers; /* a row for each cell, [y][x] */
    size_t shown_count;
    const Column *shown[MAX_INPUTS]; /* the layers for the formats that cannot hold all */
    const double *valid;             /* [cell]: 0 where the values are only filled in */
    const char *invalid;             /* what such cells are called */

    const Model *source;
    const Domain *domain;
    const json_t *model;  /* its document */
    const char *baseline; /* a model's id, or NULL */
    const Table *best;    /* one point, or NULL */

    /* For exports only. */
    const char *dataset_name;
    const Table *measurements;
    const char *label;         /* of DCM; or NULL */
    const double *motoring_nm; /* [x], of a simulator's map; else NULL */
} Map;

typedef bool MapWriter(GString *out, const Map *map, Fault *fault);

MapWriter map_write_json, map_write_csv, map_write_csv_long, map_write_xlsx, map_write_mat, map_write_dcm;
/* These take a simulator's map of speed and torque. */
MapWriter map_write_vmap, map_write_vfld;

/* Parts of a JSON object: `"x":…,"y":…` and `"name":[[…],…]`. */
void grid_append_json(GString *out, const Grid *grid);
void layer_append_json(GString *out, const Grid *grid, const Column *layer);
/* The inputs of `count` cells, as points. */
Table *grid_places(const Grid *grid, size_t first, size_t count);
