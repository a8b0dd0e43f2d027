/* A map as a controller or a simulator uses it: a table that is read by bilinear interpolation. Its errors
 * are relative, and are counted over the part of the measured region that it covers, under load. */
#pragma once

#include "engine/answers/map.h"

#include <pthread.h>

enum { ERROR_SAMPLES = 40 }; /* along an axis: the mean error is then good to about a twentieth of itself */

/* What a table holds. */
typedef struct {
    const Model *model;
    size_t response;
    bool is_fuel; /* the fuel flow that goes with the response, which is BSFC */
} Tabulated;

/* The model at the cells of a grid. */
typedef struct {
    Grid grid;
    double *value;
    double *size;    /* what an error is relative to */
    double *counted; /* 1 where errors count, else 0 */
} Reference;

/* Over the reference's grid, outside the region too. The arena owns its arrays. */
bool reference_predict(Reference *reference, Tabulated what, Arena *arena, const Context *context,
                       Fault *fault);

double lookup_interpolate(const double *cells, size_t columns, Bracket x, Bracket y);

typedef struct {
    double
        of[8 + 2 * MAX_FIXED]; /* two for what is tabulated, three for each axis, two for each fixed input */
} SampleKey;

/* One model's values at the samples that a table was last compared with. They cost as much as a map does, and
 * serve every table with the same ends. It starts zeroed, but for its lock. */
typedef struct {
    pthread_mutex_t lock;
    SampleKey key;
    double value[ERROR_SAMPLES * ERROR_SAMPLES];
} SampleCache;

/* NaN if the table covers none of the region. */
typedef struct {
    double mean_pct, max_pct;
} TableError;

/* Cells that are NaN count as filled in from the model. The cache must be the model's own. */
bool lookup_error(Tabulated what, const Grid *grid, const double *cells, SampleCache *cache,
                  TableError *error, const Context *context, Fault *fault);
/* How many predictions that makes, at most. */
size_t lookup_error_predictions(void);

/* Cells that make a table over speed and load right on average, where the model has steps or bends between
 * the breakpoints. Rows without load are NaN. The arena owns the result. */
double *lookup_average(Tabulated what, const Grid *grid, const double *cells, Arena *arena,
                       const Context *context, Fault *fault);
size_t lookup_average_predictions(const Grid *grid);
