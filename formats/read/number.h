/* Numbers as people write them. A text is a number as a whole, or not at all. */
#pragma once

#include <stdbool.h>

/* `decimal` is '.' or ','. The other mark, a space or an apostrophe may group the thousands. The result is
 * finite, and the one that strtod gives. */
bool number_parse(const char *text, char decimal, double *number);
/* "35 %" is 35. */
bool number_parse_percentage(const char *text, char decimal, double *number);
/* Seconds since midnight of "14:05:30.25", or since 1970 of "2026-03-14 14:05:30" (ISO 8601); else NaN. */
double number_of_clock(const char *text);
/* Whether it is a number under either decimal mark. */
bool number_is_possible(const char *text);
/* Whether it says that there is no value: "", "n/a", "#DIV/0!" and the like. */
bool number_is_absent(const char *text);
/* Whether it spells NaN, as MATLAB and NumPy write a missing value. */
bool number_is_nan(const char *text);
/* Whether it spells NaN or an infinity. */
bool number_is_not_finite(const char *text);
