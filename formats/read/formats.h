/* Each format's way from bytes to cells. */
#pragma once

#include "formats/read/frame.h"

/* UTF-8 without a byte-order mark or a NUL. It may borrow the bytes. A NULL `encoding` is detected. */
GBytes *text_decode(const char *bytes, size_t size, const char *encoding, Report *report);

/* Finds the delimiter, and fills the sheet. */
bool delimited_split(const char *text, size_t size, Sheet *sheet, Report *report);
/* For columns that are set apart by spaces. */
void aligned_split(const char *text, size_t size, Sheet *sheet);

/* The table of the sheet that was asked for, or else of the one sheet that holds measurements. */
Frame *workbook_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options,
                      Report *report);

Frame *points_frame(json_t *points, GString *pool, Report *report);
