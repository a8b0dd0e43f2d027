/* A file of text: its encoding, by ICU, and its table. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"

/* UTF-8 without a byte-order mark or a NUL. It may borrow the bytes. A NULL `encoding` is detected. */
GBytes *text_decode(const char *bytes, size_t size, const char *encoding, Report *report);
Frame *text_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options, Report *report);
