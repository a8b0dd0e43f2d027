/* Loads that were typed with the decimal point one place off, and landed among or near the others. Such a
 * row's fuel does not suit its load, and suits ten times or a tenth of it. */
#pragma once

#include "engine/model/measured.h"

/* Sets `is_slip[row of the data]` for those among `rows`. `speed` is NULL unless it is an input. Fails only
 * without memory. */
bool decimal_slips_mark(const Measurements *data, const double *speed, const double *load, const RowSet *rows,
                        bool *is_slip);
