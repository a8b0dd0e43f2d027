/* Text: bytes to UTF-8, by ICU, and that to cells. */
#pragma once

#include "formats/read/sheet.h"
#include "schema/report.h"

/* UTF-8 without a byte-order mark or a NUL. It may borrow the bytes. A NULL `encoding` is detected. */
GBytes *text_decode(const char *bytes, size_t size, const char *encoding, Report *report);
/* The delimiter is the one that sets most numbers apart. */
bool delimited_split(const char *text, size_t size, Sheet *sheet, Report *report);
