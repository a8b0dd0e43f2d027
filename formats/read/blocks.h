/* A sheet holds one block or several, below or beside each other, each a list or a matrix. Blocks with like
 * headers are stacked, with their titles as a column; matrices on the same edges are joined; what is then
 * left is a choice. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

/* `layout` is that of the first block. `title` is the sheet's name in a workbook, or "". */
Frame *frame_of_sheet(const Sheet *sheet, const Layout *layout, const char *title, const ReadOptions *options,
                      Report *report);
