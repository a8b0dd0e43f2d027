/* The log: one JSON object a line, on standard error. Each line is one write, so lines never mix. */
#pragma once

#include "base/fault.h"

PRINTF_LIKE(2) void log_message(const char *level, const char *format, ...);
#define log_info(...) log_message("info", __VA_ARGS__)
#define log_error(...) log_message("error", __VA_ARGS__)

/* None of its strings may need escaping; so none can forge a line. */
typedef struct {
    const char *id, *method, *path, *client, *key_id;
    unsigned status;
    size_t bytes_in, bytes_out;
    double seconds;
} RequestRecord;

void log_request(const RequestRecord *record);
