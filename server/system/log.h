/* The log: one JSON object a line, on standard error. Each line is one write, so lines never mix. */
#pragma once

#include "base/fault.h"

PRINTF_LIKE(1) void log_info(const char *format, ...);
PRINTF_LIKE(1) void log_error(const char *format, ...);

/* None of its strings may need escaping; so none can forge a line. */
typedef struct {
    const char *id, *method, *path, *client, *key_id;
    unsigned status;
    size_t bytes_in, bytes_out;
    double seconds;
} RequestRecord;

void log_request(const RequestRecord *record);
