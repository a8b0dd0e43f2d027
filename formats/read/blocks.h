/* The table in a sheet, as a frame. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

/* `title` is its name in a workbook, or "". */
Frame *frame_of_sheet(const Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report);
