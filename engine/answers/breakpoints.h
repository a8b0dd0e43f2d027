/* Breakpoints as an engineer would write them down. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Rounds the ends of a range by at most half a percent of its width: outward, so that it covers all that it
 * did, or inward, so that it gains nothing. */
void range_round(double *min, double *max, bool outward);
/* `count` rising values from `min` to `max`, each rounded by at most an eighth of a step. */
void axis_space_roundly(double *values, size_t count, double min, double max);
/* The same from zero, at steps that grow evenly from `first_step` times the mean one. */
void axis_grade_roundly(double *values, size_t count, double max, double first_step);
/* Sorts values, rounds them to hundredths, and keeps each once. Returns how many are left. */
size_t breakpoints_tidy(double *values, size_t count);
