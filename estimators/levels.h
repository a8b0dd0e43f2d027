/* The set points at which an input was measured. Bench values scatter around them, so they are found by
 * clustering. An input without set points is cut into groups of about equal size instead. */
#pragma once

#include "base/fault.h"

enum { MAX_LEVELS = 48 };

typedef struct {
    size_t count;
    bool continuous;           /* there are no set points */
    double centre[MAX_LEVELS]; /* the mean of a level's values; rising */
    double top[MAX_LEVELS];    /* the largest of them */
    size_t rows[MAX_LEVELS];
} Levels;

/* Takes at least one value, all finite. Equal values always share a level. */
bool levels_find(const double *values, size_t count, Levels *levels, Fault *fault);
/* The level of one of those values. */
size_t levels_index(const Levels *levels, double value);
