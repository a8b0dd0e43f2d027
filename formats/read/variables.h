/* The table among a MAT file's variables: vectors of one length, or matrices over a vector of speeds and one
 * of loads. */
#pragma once

#include "formats/read/frame.h"
#include "formats/read/options.h"

/* Respells each stated column as the frame heads it. */
Frame *variables_frame(const char *bytes, size_t size, GString *pool, ReadOptions *options, Report *report);
