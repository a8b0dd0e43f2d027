/* What each column is: as the user states, else as its heading says. Each quantity goes to one column. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"

/* Decides each column's content, meaning and name. */
bool frame_name(Frame *frame, const ReadOptions *options, Report *report);
