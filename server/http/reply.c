/* Builds replies: documents, errors, and files, which are named, tagged for caches and compressed. */
#include "formats/write/json.h"
#include "formats/write/points.h"
#include "server/http/request.h"
#include "server/system/log.h"

#include <libdeflate.h>
#include <microhttpd.h>

enum { LONGEST_STEM = 80, FASTEST_LEVEL = 1 };

void reply_header(Request *request, const char *name, const char *value)
{
    Reply *reply = &request->reply;
    if (!reply->headers)
        reply->headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reply->headers, g_strdup(name));
    g_ptr_array_add(reply->headers, g_strdup(value));
}

bool reply_text(Request *request, const char *content_type, GString *body)
{
    Reply *reply = &request->reply;
    reply->status = MHD_HTTP_OK;
    reply->content_type = content_type;
    reply->body = body;
    reply->size = body->len;
    return true;
}

bool reply_json(Request *request, unsigned status, json_t *body)
{
    GString *text = g_string_new(NULL);
    json_append(text, body);
    json_decref(body);
    reply_text(request, TYPE_JSON, g_string_append_c(text, '\n'));
    request->reply.status = status;
    return true;
}

bool reply_no_content(Request *request)
{
    request->reply.status = MHD_HTTP_NO_CONTENT;
    return true;
}

/* Sets the tag, which is weak because gzip shares it, and returns the status: 304 if the client has these
 * bytes. That reply keeps its body, so that its length is right; libmicrohttpd does not send it. */
static unsigned tag_reply(Request *request, const char *bytes, size_t size)
{
    g_autofree char *tag = g_strdup_printf("W/\"%zx-%08x\"", size, libdeflate_crc32(0, bytes, size));
    reply_header(request, MHD_HTTP_HEADER_ETAG, tag);
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "private, no-cache");
    g_autofree char *held = request_header_list(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    bool has = g_str_equal(held, "*") || strstr(held, tag + strlen("W/"));
    return has && !g_str_equal(request->method, MHD_HTTP_METHOD_POST) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK;
}

/* Takes over `plain`. */
static GString *gzip_if_accepted(Request *request, GString *plain)
{
    struct libdeflate_compressor *compressor = request_accepts_gzip(request) && memory_charge(plain->len)
                                                   ? libdeflate_alloc_compressor(FASTEST_LEVEL)
                                                   : NULL;
    if (!compressor)
        return plain;
    GString *packed =
        g_string_set_size(g_string_new(NULL), libdeflate_gzip_compress_bound(compressor, plain->len));
    g_string_set_size(packed,
                      libdeflate_gzip_compress(compressor, plain->str, plain->len, packed->str, packed->len));
    libdeflate_free_compressor(compressor);
    g_string_free(plain, TRUE);
    reply_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return packed;
}

/* Letters and digits of any script, with one underscore for each run of anything else. */
static GString *safe_stem(const char *stem)
{
    g_autofree char *valid = g_utf8_make_valid(stem ? stem : "", -1);
    GString *safe = g_string_new(NULL);
    bool gap = false;
    for (const char *at = valid; *at && safe->len < LONGEST_STEM; at = g_utf8_next_char(at)) {
        bool kept = g_unichar_isalnum(g_utf8_get_char(at));
        if (kept && gap && safe->len > 0)
            g_string_append_c(safe, '_');
        if (kept)
            g_string_append_unichar(safe, g_utf8_get_char(at));
        gap = !kept;
    }
    return safe->len > 0 ? safe : g_string_assign(safe, "bsfcd");
}

/* RFC 6266: the name in ASCII and, where that differs, in UTF-8 too. */
static void name_file(Request *request, const char *disposition, const char *stem, const char *extension)
{
    g_autoptr(GString) name = safe_stem(stem);
    g_string_append_printf(name, ".%s", extension);
    g_autofree char *ascii =
        g_strcanon(g_str_to_ascii(name->str, "C"), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_');
    g_autoptr(GString) header = g_string_new(NULL);
    g_string_printf(header, "%s; filename=\"%s\"", disposition, ascii);
    if (!g_str_equal(ascii, name->str))
        g_string_append_uri_escaped(g_string_append(header, "; filename*=UTF-8''"), name->str, NULL, FALSE);
    reply_header(request, MHD_HTTP_HEADER_CONTENT_DISPOSITION, header->str);
}

bool reply_download(Request *request, const char *content_type, const char *stem, const char *extension,
                    GString *body)
{
    unsigned status = tag_reply(request, body->str, body->len);
    name_file(request, g_str_equal(content_type, TYPE_JSON) ? "inline" : "attachment", stem, extension);
    reply_text(request, content_type, gzip_if_accepted(request, body));
    request->reply.status = status;
    return true;
}

bool reply_embedded(Request *request, const char *content_type, const Embedded *file)
{
    Reply *reply = &request->reply;
    reply->content_type = content_type;
    reply->static_body = file->bytes;
    reply->size = (size_t)(file->end - file->bytes);
    reply->status = tag_reply(request, file->bytes, reply->size);
    return true;
}

bool reply_points_json(Request *request, const char *member, const Table *table)
{
    GString *body = g_string_new(NULL);
    g_string_printf(body, "{\"%s\":", member);
    points_append_json(body, table, 0, table->rows);
    return reply_text(request, TYPE_JSON, g_string_append(body, "}\n"));
}

bool reply_points_csv(Request *request, const char *stem, const Table *table)
{
    GString *body = g_string_new(NULL);
    points_append_csv(body, table);
    return reply_download(request, TYPE_CSV, stem, "csv", body);
}

static const unsigned status_of[] = {
    [FAULT_NONE] = 500,        [FAULT_UNREADABLE] = 400,
    [FAULT_NOT_FOUND] = 404,   [FAULT_CONFLICT] = 409,
    [FAULT_TOO_LARGE] = 413,   [FAULT_UNUSABLE] = 422,
    [FAULT_BUSY] = 429,        [FAULT_INTERNAL] = 500,
    [FAULT_UNAVAILABLE] = 503, [FAULT_CANCELLED] = STATUS_CLIENT_LEFT,
    [FAULT_NO_SPACE] = 507,
};

/* RFC 9457. */
void reply_problem(Request *request)
{
    const Fault *fault = &request->fault;
    unsigned status = request->refusal ? request->refusal : status_of[fault->kind];
    json_t *problem =
        json_pack("{ss ss si so}", "type", "about:blank", "title", MHD_get_reason_phrase_for(status),
                  "status", (int)status, "detail", json_text_or_null(fault->detail));
    if (fault->row > 0)
        json_object_set_new(problem, "row", json_integer((json_int_t)fault->row));
    if (*fault->column)
        json_object_set_new(problem, "column", json_text_or_null(fault->column));
    if (*fault->pointer)
        json_object_set_new(problem, "pointer", json_text_or_null(fault->pointer));
    json_object_update_missing(problem, request->fault_members);

    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_error("Request %s: %s", request->trace_id, fault->detail);
    reply_json(request, status, problem);
    request->reply.content_type = "application/problem+json";
}

void reply_clear(Reply *reply)
{
    if (reply->body)
        g_string_free(reply->body, TRUE);
    g_clear_pointer(&reply->headers, g_ptr_array_unref);
    *reply = (Reply){0};
}
