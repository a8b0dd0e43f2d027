#include "formats/read/text.h"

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
        fault_set(
            report->fault, FAULT_UNREADABLE,
            "The body is neither text nor an XLSX workbook. Send CSV, XLSX or JSON, not compressed; if it "
            "is text, name its encoding, such as encoding=utf-16le.");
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
