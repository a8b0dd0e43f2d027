/* A list of points: which of the rows under its header are data. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/layout.h"

/* The row after the list's last, where a table with other headings follows; else the number of rows. */
size_t list_end(const Sheet *sheet, const Layout *layout, const ReadOptions *options);
/* The sheet must end where the list does. */
Frame *frame_of_list(const Sheet *sheet, const Layout *layout, const ReadOptions *options, Report *report);
