#include "formats/read/read.h"

#include "formats/read/assumed_units.h"
#include "formats/read/mat.h"
#include "formats/read/naming.h"
#include "formats/read/rows.h"
#include "formats/read/text.h"
#include "formats/read/values.h"
#include "formats/read/variables.h"
#include "formats/read/workbook.h"
#include "formats/write/json.h"

static bool starts_with(const char *bytes, size_t size, const char *signature)
{
    return size >= strlen(signature) && memcmp(bytes, signature, strlen(signature)) == 0;
}

static Table *table_of(Frame *frame, const ReadOptions *options, Report *report)
{
    if (!frame || !frame_name(frame, options, report))
        return NULL;
    if (options->measurements && !report->of_json)
        frame_repeat_speeds(frame, report);
    g_autoptr(Table) table = frame_remove_hidden(frame, report) ? frame_values(frame, options, report) : NULL;
    return table && frame_check_assumed_units(frame, table, report) ? g_steal_pointer(&table) : NULL;
}

static bool check_signature(const char *bytes, size_t size, Fault *fault)
{
    if (starts_with(bytes, size, "\xd0\xcf\x11\xe0"))
        return fault_set(
            fault, FAULT_UNREADABLE,
            "This is an old or password-protected Excel file. Save it as XLSX or CSV, without a password.");
    return !starts_with(bytes, size, "\x1f\x8b") ||
           fault_set(fault, FAULT_UNREADABLE, "This file is compressed with gzip. Send it unpacked.");
}

Table *read_file(const char *bytes, size_t size, const ReadOptions *options, Report *report)
{
    if (read_is_json(bytes, size)) {
        g_auto(PointSheet) points = {0};
        g_autoptr(json_t) rest = read_json(bytes, size, &points, report);
        return rest ? read_point_sheet(&points, options, report) : NULL;
    }
    if (!check_signature(bytes, size, report->fault))
        return NULL;
    bool is_workbook = starts_with(bytes, size, "PK\3\4");
    if (options->sheet && !is_workbook) {
        fault_in_member(report->fault, "/sheet", "\"sheet\" is for XLSX workbooks, and this file is none.");
        return NULL;
    }
    g_auto(ReadOptions) all = read_options_inherit(options);
    g_autoptr(GString) pool = cell_pool_new(size);
    g_autoptr(Frame) frame = is_workbook                ? workbook_frame(bytes, size, pool, &all, report)
                             : mat_is_file(bytes, size) ? variables_frame(bytes, size, pool, &all, report)
                                                        : text_frame(bytes, size, pool, &all, report);
    return table_of(frame, &all, report);
}

Table *read_point_sheet(const PointSheet *points, const ReadOptions *options, Report *report)
{
    report_dialect(report, "format", "json");
    g_auto(ReadOptions) all = read_options_inherit(options);
    g_autoptr(Frame) frame = points_frame(points, report);
    return table_of(frame, &all, report);
}

/* Such lists are short, so they take the one way in again as text. */
Table *read_points(const json_t *points, const ReadOptions *options, Report *report)
{
    g_autoptr(GString) text = g_string_new(json_is_array(points) ? NULL : "[]");
    if (json_is_array(points))
        json_append(text, points);
    g_auto(PointSheet) sheet = {0};
    g_autoptr(json_t) rest = read_json(text->str, text->len, &sheet, report);
    return rest ? read_point_sheet(&sheet, options, report) : NULL;
}
