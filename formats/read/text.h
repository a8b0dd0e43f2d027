/* Bytes to UTF-8, by ICU. */
#pragma once

#include "schema/report.h"

/* UTF-8 without a byte-order mark or a NUL. It may borrow the bytes. A NULL `encoding` is detected. */
GBytes *text_decode(const char *bytes, size_t size, const char *encoding, Report *report);
