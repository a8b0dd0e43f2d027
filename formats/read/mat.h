/* The arrays of real numbers in a MAT file of level 4 or 5, as MATLAB (to -v7), Octave and SciPy write it.
 *
 * matio is not used here: it opens only paths, is not thread-safe, and allocates whatever a file claims to
 * hold. */
#pragma once

#include "base/fault.h"

#include <glib.h>

enum { MAT_HEADER_BYTES = 128, MAX_MAT_VARIABLES = 4096 };

typedef struct {
    char *name; /* as MATLAB would address it: ICE.m_dot, runs(2).speed */
    size_t rows, columns;
    /* How it is stored. */
    const uint8_t *data;
    uint32_t type;
    bool swapped;
} MatArray;

typedef struct {
    GArray *arrays;      /* of MatArray */
    GPtrArray *inflated; /* what they point into, besides the file's bytes */
    size_t inflated_bytes;
} MatContents;

bool mat_is_file(const char *bytes, size_t size);
/* Borrows the bytes. Text, logicals, sparse and complex arrays, objects and a third dimension are passed
 * over. */
bool mat_read(const char *bytes, size_t size, MatContents *contents, Fault *fault);
void mat_contents_clear(MatContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MatContents, mat_contents_clear)

/* Counted from 0, down the columns. */
double mat_value(const MatArray *array, size_t index);
