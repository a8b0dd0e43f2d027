#include "formats/read/text.h"

#include "formats/read/blocks.h"
#include "formats/read/delimited.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#define BYTE_ORDER_MARK "\ufeff"

enum { DETECTION_BYTES = 64 << 10 };

static void detect(const char *bytes, size_t size, char name[UCNV_MAX_CONVERTER_NAME_LENGTH])
{
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, (int32_t)MIN(size, DETECTION_BYTES), &status);
    const UCharsetMatch *match = ucsdet_detect(detector, &status);
    g_strlcpy(name, match ? ucsdet_getName(match, &status) : "UTF-8", UCNV_MAX_CONVERTER_NAME_LENGTH);
    ucsdet_close(detector);
}

static GBytes *convert(const char *bytes, size_t size, const char *encoding, Report *report)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t capacity = (int32_t)(3 * size + 1);
    g_autofree char *text = g_malloc((size_t)capacity);
    int32_t length = ucnv_convert("UTF-8", encoding, text, capacity, bytes, (int32_t)size, &status);
    if (U_FAILURE(status)) {
        report_refuse(
            report, "encoding",
            "The file cannot be read as \"%.60s\". Name its encoding, such as encoding=windows-1252.",
            encoding);
        return NULL;
    }
    if (!g_utf8_validate_len(text, (size_t)length, NULL)) {
        fault_set(report->fault, FAULT_UNREADABLE,
                  "The body is neither text nor an XLSX workbook. Send CSV, XLSX, MAT or JSON, not "
                  "compressed; if it is text, name its encoding, such as encoding=utf-16le.");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&text), (size_t)length);
}

GBytes *text_decode(const char *bytes, size_t size, const char *encoding, Report *report)
{
    char detected[UCNV_MAX_CONVERTER_NAME_LENGTH] = "UTF-8";
    bool ready = !encoding && g_utf8_validate_len(bytes, size, NULL);
    if (!ready && !encoding)
        detect(bytes, size, detected);
    encoding = encoding ? encoding : detected;
    report_dialect(report, "encoding", encoding);
    g_autoptr(GBytes) text = ready ? g_bytes_new_static(bytes, size) : convert(bytes, size, encoding, report);
    if (!text)
        return NULL;
    const char *start = g_bytes_get_data(text, &size);
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (size < mark || memcmp(start, BYTE_ORDER_MARK, mark) != 0)
        return g_steal_pointer(&text);
    return g_bytes_new_from_bytes(text, mark, size - mark);
}

/* Whether ICU had to guess the encoding, which it may get wrong in a file with few letters beyond ASCII. */
static bool was_guessed(const char *bytes, size_t size, const char *encoding, const Report *report)
{
    const char *used = json_string_value(json_object_get(report->dialect, "encoding"));
    bool marked = size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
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
                     "variables with save('engine.mat', '-v7'), and send that MAT file.");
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

Frame *text_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options, Report *report)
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
