#include "formats/read/read.h"

#include "formats/read/blocks.h"
#include "formats/read/json.h"
#include "formats/read/naming.h"
#include "formats/read/text.h"
#include "formats/read/values.h"
#include "formats/read/workbook.h"

static bool starts_with(const char *bytes, size_t size, const char *signature)
{
    return size >= strlen(signature) && memcmp(bytes, signature, strlen(signature)) == 0;
}

static bool check_lines(const char *text, size_t size, Fault *fault)
{
    if (size == 0)
        return fault_set(fault, FAULT_UNREADABLE, "The file is empty. Send a table with a header and rows.");
    if (memchr(text, '\n', size) || memchr(text, '\r', size))
        return true;
    return fault_set(
        fault, FAULT_UNUSABLE,
        "The body is one line, not a header and rows. If it was sent with curl -d, which strips the "
        "line ends, use --data-binary @FILE; if not, name its encoding with encoding=.");
}

static Frame *text_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options,
                         Report *report)
{
    if (options->sheet) {
        fault_in_member(report->fault, "/sheet", "\"sheet\" is for XLSX workbooks, and this file is none.");
        return NULL;
    }
    report_dialect(report, "format", "text");
    g_autoptr(GBytes) decoded = text_decode(bytes, size, options->encoding, report);
    const char *text = decoded ? g_bytes_get_data(decoded, &size) : NULL;
    g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
    if (!decoded || !check_lines(text, size, report->fault) || !delimited_split(text, size, sheet, report))
        return NULL;
    Layout layout = layout_find(sheet, options);
    if (layout.first == NO_ROW) {
        fault_set(
            report->fault, FAULT_UNUSABLE,
            "The file has no rows of numbers. Send a header, such as speed_rpm,torque_nm,bsfc_g_kwh, and "
            "under it a row for each point.");
        return NULL;
    }
    return frame_of_sheet(sheet, &layout, "", options, report);
}

static Table *table_of(Frame *frame, const ReadOptions *options, Report *report)
{
    if (!frame || !frame_name(frame, options, report))
        return NULL;
    g_autoptr(Table) table = frame_values(frame, options, report);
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
        g_autoptr(json_t) body = read_json(bytes, size, report);
        json_t *points = json_is_object(body) ? json_object_get(body, "points") : body;
        return body ? read_points(points, options, report) : NULL;
    }
    if (!check_signature(bytes, size, report->fault))
        return NULL;
    g_autoptr(GString) pool = cell_pool_new(size);
    g_autoptr(Frame) frame = starts_with(bytes, size, "PK\3\4")
                                 ? workbook_frame(bytes, size, pool, options, report)
                                 : text_frame(bytes, size, pool, options, report);
    return table_of(frame, options, report);
}

Table *read_points(json_t *points, const ReadOptions *options, Report *report)
{
    report->of_json = true;
    report_dialect(report, "format", "json");
    g_autoptr(GString) pool = cell_pool_new(0);
    g_autoptr(Frame) frame = points_frame(points, pool, report);
    return table_of(frame, options, report);
}
