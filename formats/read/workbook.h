/* The choice among a workbook's sheets. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"

/* The table of the sheet that was asked for, or else of the one sheet that holds measurements. */
Frame *workbook_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options,
                      Report *report);
