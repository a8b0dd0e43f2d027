/* The table in a sheet, as a frame. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

/* Takes over the sheet. `title` is its name in a workbook, or "". */
Frame *frame_of_sheet(Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report);
