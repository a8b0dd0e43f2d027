/* Text to cells. The delimiter is the one that sets most numbers apart. */
#pragma once

#include "formats/read/sheet.h"
#include "schema/report.h"

bool delimited_split(const char *text, size_t size, Sheet *sheet, Report *report);
