#include "formats/write/zip.h"

#include <zip.h>

enum {
    FASTEST_LEVEL = 1,
    /* 2000-01-01, as MS-DOS counts. The time of making would change the bytes, and so the ETag. */
    DATE = 20 << 9 | 1 << 5 | 1,
};

static bool add_member(zip_t *archive, const ZipMember *member)
{
    zip_source_t *source = zip_source_buffer(archive, member->bytes, member->size, 0);
    zip_int64_t index = source ? zip_file_add(archive, member->name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, FASTEST_LEVEL) == 0 &&
           zip_file_set_dostime(archive, index, 0, DATE, 0) == 0;
}

static bool append_source(GString *out, zip_source_t *source)
{
    zip_stat_t status;
    if (zip_source_stat(source, &status) != 0 || zip_source_open(source) != 0)
        return false;
    size_t start = out->len;
    g_string_set_size(out, start + status.size);
    bool whole = zip_source_read(source, out->str + start, status.size) == (zip_int64_t)status.size;
    return zip_source_close(source) == 0 && whole;
}

bool zip_append(GString *out, const ZipMember *members, size_t count, Fault *fault)
{
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = buffer ? zip_open_from_source(buffer, ZIP_TRUNCATE, NULL) : NULL;
    bool written = archive;
    if (archive)
        zip_source_keep(buffer);
    for (size_t i = 0; i < count && written; i++)
        written = add_member(archive, &members[i]);
    if (!written || zip_close(archive) != 0) {
        zip_discard(archive);
        written = false;
    }
    written = written && append_source(out, buffer);
    zip_source_free(buffer);
    return written || fault_no_memory(fault);
}

void xml_append_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter < 0x80 && strchr("<>&\"\t\n\r", (int)letter))
            g_string_append_printf(out, "&#%u;", letter);
        else
            g_string_append_unichar(out,
                                    letter < ' ' || letter == 0xFFFE || letter == 0xFFFF ? 0xFFFD : letter);
    }
}
