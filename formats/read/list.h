/* A list of points: which of the rows under its header are data. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

Frame *frame_of_list(const Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report);
