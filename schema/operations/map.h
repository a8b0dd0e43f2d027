/* A map: a model's predictions over a grid, perhaps less those of a baseline. */
#pragma once

#include "schema/operations/grid.h"
#include "schema/table.h"

typedef struct {
    const Model *model;
    const Model *baseline; /* or NULL */
    Grid grid;
    bool fill; /* it has values outside the measured region too */
    bool intervals;
    const char
        *quantity; /* the layer for formats that hold one; NULL for the difference, or else the value */
} MapRequest;

typedef struct {
    Table *layers; /* a row for each cell, [y][x] */
    const Column *shown;
    const double *inside;
    Table *means; /* of a comparison, in one row; else NULL */
    Table *best;  /* one point, or NULL */
} MapAnswer;

/* Completes a request that holds its models, their fixed values and its defaults, and finishes the fields. */
bool map_request_read(MapRequest *request, Fields *fields, Span span, size_t breakpoints, Arena *arena);
/* A rough estimate for one core. */
double map_seconds(const MapRequest *request);

bool map_answer(const MapRequest *request, MapAnswer *answer, const Context *context, Fault *fault);
void map_answer_clear(MapAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MapAnswer, map_answer_clear)
