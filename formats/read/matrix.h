/* A matrix, unfolded row by row into three columns: its left edge, its top edge and its cells. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

Frame *frame_of_matrix(const Sheet *sheet, const Layout *layout, const char *title, Report *report);
