/* Text to cells, which a delimiter or aligned spaces set apart. */
#pragma once

#include "formats/read/sheet.h"
#include "schema/report.h"

/* The text is UTF-8. The delimiter is the one that sets most numbers apart. */
bool delimited_split(const char *text, size_t size, Sheet *sheet, Report *report);
