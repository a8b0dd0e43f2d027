#include "formats/read/read.h"

#include "formats/read/blocks.h"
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

/* Whether ICU had to guess the encoding, which it may get wrong in a file with few letters beyond ASCII. */
static bool was_guessed(const char *bytes, size_t size, const char *encoding, const Report *report)
{
    const char *used = json_string_value(json_object_get(report->dialect, "encoding"));
    bool marked = starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff");
    return !encoding && !marked && !g_str_equal(used, "UTF-8");
}

static Frame *refuse_guess(Report *report)
{
    report_refuse(
        report, "encoding",
        "The file is not in UTF-8, and read as %s it has no header that is known. Name its encoding, such "
        "as encoding=windows-1252 for western Europe or encoding=gb18030 for Chinese.",
        json_string_value(json_object_get(report->dialect, "encoding")));
    return NULL;
}

static bool check_lines(const char *text, size_t size, Fault *fault)
{
    if (size == 0)
        return fault_set(fault, FAULT_UNREADABLE, "The file is empty. Send a table with a header and rows.");
    return memchr(text, '\n', size) || memchr(text, '\r', size) ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "The body is one line, not a header and rows. If it was sent with curl -d, which strips the "
               "line ends, use --data-binary @FILE; if not, name its encoding with encoding=.");
}

/* A script's arrays may look like a matrix, but what it does to them afterwards cannot be read. */
static bool check_script(const char *text, size_t size, Fault *fault)
{
    enum { EXAMINED_BYTES = 64 << 10 };
    g_autofree char *start = g_strndup(text, MIN(size, EXAMINED_BYTES));
    return !g_regex_match_simple(
               "^# Created by Octave|^[ \\t]*+[A-Za-z][\\w.]*+ *+= *+\\[\\s*+[-.\\d][^]=]*+][^\\n;]{0,80};",
               start, G_REGEX_MULTILINE | G_REGEX_RAW, 0) ||
           fault_set(fault, FAULT_UNREADABLE,
                     "This is a script or a text file of MATLAB or Octave. Run or load it there, save its "
                     "variables "
                     "with save('engine.mat', '-v7'), and send that MAT file.");
}

static bool check_layout(const Sheet *sheet, const Layout *layout, Fault *fault)
{
    if (layout->first != NO_ROW)
        return true;
    if (sheet->row_count > MAX_PREAMBLE_ROWS + 1)
        return fault_set(fault, FAULT_UNUSABLE,
                         "No table was found. At most %d lines may stand above its header, which is the "
                         "limit. Remove some.",
                         MAX_PREAMBLE_ROWS);
    return fault_set(
        fault, FAULT_UNUSABLE,
        "The file has no rows of numbers. Send a header, such as speed_rpm,torque_nm,bsfc_g_kwh, and "
        "under it a row for each point.");
}

static Frame *text_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options,
                         Report *report)
{
    report_dialect(report, "format", "text");
    const char *encoding = options->encoding;
    if (!encoding && options->earlier && !g_utf8_validate_len(bytes, size, NULL))
        encoding = options->earlier->encoding;
    g_autoptr(GBytes) decoded = text_decode(bytes, size, encoding, report);
    if (!decoded)
        return NULL;
    bool guessed = was_guessed(bytes, size, encoding, report);
    const char *text = g_bytes_get_data(decoded, &size);
    g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
    if ((!guessed && !check_lines(text, size, report->fault)) || !delimited_split(text, size, sheet, report))
        return NULL;
    Layout layout = layout_find(sheet, options);
    if (guessed && (layout.first == NO_ROW ||
                    (layout.families == 0 && layout.names != NO_ROW && read_expects_names(options))))
        return refuse_guess(report);
    bool is_plain =
        !layout.is_matrix && layout.families == FAMILY_COUNT - 1 && !layout_is_comment(sheet, layout.names);
    if ((!is_plain && !check_script(text, size, report->fault)) ||
        !check_layout(sheet, &layout, report->fault))
        return NULL;
    return frame_of_sheet(sheet, &layout, "", options, report);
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
