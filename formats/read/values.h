/* Cells to numbers, under one decimal mark for the whole file. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"
#include "schema/report.h"
#include "schema/table.h"

/* The named frame's values, in canonical units. */
Table *frame_values(const Frame *frame, const ReadOptions *options, Report *report);
