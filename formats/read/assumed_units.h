/* A speed, torque or BSFC without a unit is taken in the canonical one, unless the file speaks against that.
 */
#pragma once

#include "formats/read/frame.h"

/* Warns of each such column, or refuses it. The table has the frame's values. */
bool frame_check_assumed_units(const Frame *frame, const Table *table, Report *report);
