/* A map as a look-up table: with the best breakpoints if they are asked for, and with its error. */
#pragma once

#include "engine/answers/lookup_table.h"
#include "schema/operations/map.h"

/* Which of a map's layers is the table that a file's reader will interpolate. */
typedef enum {
    TABLE_OF_FUEL,       /* fuel flow, if the model gives it */
    TABLE_OF_QUANTITY,   /* the one that is asked for, or else the model's target */
    TABLE_OF_FUEL_FIRST, /* the one that is asked for, or else fuel flow */
    TABLE_OF_NOTHING,
} TableContent;

typedef struct {
    TableContent content;
    bool best, movable[2];
    bool for_cycles;      /* a simulator's table, whose breakpoints are all left to us */
    SampleCache *samples; /* the model's; NULL if the table's error is not wanted */
} TableRequest;

typedef struct {
    const Column *layer; /* NULL if none is such a table */
    TableError error;
    bool is_fitted; /* its cells are not the model's own values */
} MapTable;

/* Reads `breakpoints`, and sets the defaults of the map, which is read afterwards. */
TableRequest table_request_read(MapRequest *map, Fields *fields, TableContent content, Span span);
/* What `map_table_answer` adds to `map_seconds`. */
double map_table_seconds(const MapRequest *map, const TableRequest *request);
/* As `map_answer`. The best breakpoints replace the grid's, and belong to the arena. */
bool map_table_answer(MapRequest *map, const TableRequest *request, MapAnswer *answer, MapTable *table,
                      Arena *arena, const Context *context, Fault *fault);
