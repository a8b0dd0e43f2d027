#include "server/system/log.h"

#include "formats/write/json.h"
#include "schema/fields.h"

#include <time.h>

enum { TIME_SIZE = 32, REQUEST_LINE_SIZE = 1024 };

static void format_time(char text[TIME_SIZE])
{
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(text, TIME_SIZE, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    snprintf(text + length, TIME_SIZE - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
}

void log_message(const char *level, const char *format, ...)
{
    char time[TIME_SIZE];
    format_time(time);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_t) record = json_pack("{ss ss so}", "time", time, "level", level, "message",
                                         json_text_or_null(g_strchomp(message)));
    g_autoptr(GString) line = g_string_new(NULL);
    json_append(line, record);
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

void log_request(const RequestRecord *record)
{
    char time[TIME_SIZE], line[REQUEST_LINE_SIZE];
    format_time(time);
    long microseconds = (long)(record->seconds * 1e6);
    snprintf(line, sizeof line,
             "{\"time\":\"%s\",\"level\":\"%s\",\"request_id\":\"%s\",\"method\":\"%s\",\"path\":\"%.200s\","
             "\"status\":%u,\"duration_ms\":%ld.%03ld,\"bytes_in\":%zu,\"bytes_out\":%zu,\"client\":\"%s\","
             "\"key_id\":\"%s\"}\n",
             time, record->status >= 500 ? "error" : "info", record->id, record->method, record->path,
             record->status, microseconds / 1000, microseconds % 1000, record->bytes_in, record->bytes_out,
             record->client, record->key_id);
    fputs(line, stderr);
}
