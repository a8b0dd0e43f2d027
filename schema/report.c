#include "schema/report.h"

enum { MAX_WARNINGS = 100, LONGEST_LIST = 400, MAX_NOTE_BYTES = 64 << 10 };

/* Declares the text that a function's `format` and further arguments spell. */
#define FORMATTED(name)                                                                                      \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    g_autofree char *(name) = g_strdup_vprintf(format, arguments);                                           \
    va_end(arguments)

Report report_new(Fault *fault)
{
    return (Report){
        .fault = fault,
        .dialect = json_object(),
        .headers = json_array(),
        .samples = json_array(),
        .ignored = json_array(),
        .warnings = json_array(),
        .notes = g_string_new(NULL),
    };
}

void report_clear(Report *report)
{
    json_decref(report->dialect);
    json_decref(report->headers);
    json_decref(report->samples);
    json_decref(report->ignored);
    json_decref(report->warnings);
    json_decref(report->help);
    if (report->notes)
        g_string_free(report->notes, TRUE);
}

void report_dialect(Report *report, const char *name, const char *value)
{
    json_object_set_new(report->dialect, name, json_text_or_null(value));
}

void report_note(Report *report, const char *text)
{
    if (*text && report->notes->len + strnlen(text, MAX_NOTE_BYTES) < MAX_NOTE_BYTES)
        g_string_append_c(g_string_append(report->notes, text), '\n');
}

void report_warn(Report *report, const char *format, ...)
{
    FORMATTED(text);
    if (json_array_size(report->warnings) < MAX_WARNINGS)
        json_array_append_new(report->warnings, json_text_or_null(text));
}

void report_suggest(Report *report, const char *option)
{
    report->help = json_pack("{sOsOso}", "columns", report->headers, "samples", report->samples, "option",
                             json_text_or_null(option));
    if (g_str_equal(option, "decimal"))
        json_object_set_new(report->help, "choices", json_pack("[ss]", "point", "comma"));
}

bool report_refuse(Report *report, const char *option, const char *format, ...)
{
    if (report->fault->kind != FAULT_NONE)
        return false;
    FORMATTED(text);
    g_autoptr(GString) found = g_string_new(NULL);
    size_t count = json_array_size(report->headers), listed = 0;
    for (; listed < count && found->len < LONGEST_LIST; listed++)
        g_string_append_printf(found, "%s\"%.60s\"", listed > 0 ? ", " : " The columns found are ",
                               json_string_value(json_array_get(report->headers, listed)));
    if (count > 0)
        g_string_append(found, listed < count ? " and more." : ".");

    const char *encoding = json_string_value(json_object_get(report->dialect, "encoding"));
    if (count > 0 && encoding && !g_str_has_prefix(encoding, "UTF"))
        g_string_append_printf(found,
                               " If they are garbled, the file is not in %s: name its encoding, such as "
                               "encoding=gb18030 for Chinese.",
                               encoding);

    report_suggest(report, option);
    return fault_set(report->fault, FAULT_UNUSABLE, "%s%s", text, found->str);
}

bool report_blame(Report *report, const char *header)
{
    g_strlcpy(report->fault->column, header, sizeof report->fault->column);
    return false;
}

bool report_refuse_row(Report *report, size_t row, size_t line, const char *header, const char *format, ...)
{
    if (report->fault->kind != FAULT_NONE)
        return false;
    FORMATTED(text);
    if (!report->of_json)
        return fault_in_cell(report->fault, FAULT_UNUSABLE, row + 1, header, "Row %zu (line %zu): %s",
                             row + 1, line, text);
    fault_in_cell(report->fault, FAULT_UNUSABLE, row + 1, header, "Point %zu: %s", row + 1, text);
    bool plain = header && !strpbrk(header, "~/");
    snprintf(report->fault->pointer, sizeof report->fault->pointer, "/points/%zu%s%s", row, plain ? "/" : "",
             plain ? header : "");
    return false;
}

void mentions_add(Mentions *mentions, size_t line, size_t row)
{
    size_t last = mentions->count - 1;
    if (last < MAX_NAMED_ROWS && mentions->line[last] == line && mentions->row[last] == row)
        return; /* another cell of the same line */
    if (mentions->count < MAX_NAMED_ROWS) {
        mentions->line[mentions->count] = line;
        mentions->row[mentions->count] = row;
    }
    mentions->count++;
}

void report_mentions(Report *report, const Mentions *mentions, const char *format, ...)
{
    if (mentions->count == 0)
        return;
    FORMATTED(text);
    const char *place = report->of_json ? "point" : "line";
    g_autoptr(GString) list = g_string_new(mentions->row[0] ? "row" : place);
    g_string_append(list, mentions->count > 1 ? "s" : "");
    for (size_t i = 0; i < MIN(mentions->count, MAX_NAMED_ROWS); i++) {
        size_t row = mentions->row[i], line = mentions->line[i];
        g_string_append_printf(list, "%s %zu", i > 0 ? "," : "", row ? row : line);
        if (row && row != line)
            g_string_append_printf(list, " (%s %zu)", place, line);
    }
    if (mentions->count > MAX_NAMED_ROWS)
        g_string_append_printf(list, " and %zu more", mentions->count - MAX_NAMED_ROWS);
    report_warn(report, "%s: %s.", text, list->str);
}
