/* What each column is: as the user states, else as its heading says. Each quantity goes to one column. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"
#include "schema/report.h"
#include "schema/table.h"

/* Decides each column's content, meaning and name. */
bool frame_name(Frame *frame, const ReadOptions *options, Report *report);
/* A speed, torque or BSFC without a unit was taken in the canonical one. Warns of that, or refuses it where
 * the file speaks against it. */
bool frame_check_assumed_units(const Frame *frame, const Table *table, Report *report);
