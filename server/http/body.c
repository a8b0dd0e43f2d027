#include "server/http/body.h"

#include "server/http/route.h"

#include <libdeflate.h>
#include <microhttpd.h>

enum {
    MAX_BODY_BYTES = 64 << 20,
    /* Only the end of a chunked body can be answered, so a refused one is read on, up to this much. */
    MAX_DISCARDED_BYTES = 512 << 20,
    MAX_FORM_PARTS = 256,
    MAX_OPTION_BYTES = 64 << 10,
    MAX_PART_HEADER_BYTES = 16 << 10,
    PATIENCE_SECONDS = 10, /* for memory; well within the time after which a client counts as stalled */
};

static void upload_free(void *pointer)
{
    Upload *upload = pointer;
    g_free(upload->field);
    g_free(upload->filename);
    g_string_free(upload->bytes, TRUE);
    g_free(upload);
}

/* Takes over `bytes`. */
static void upload_add(Request *request, const char *field, const char *filename, GString *bytes)
{
    Upload *upload = g_new(Upload, 1);
    *upload =
        (Upload){g_utf8_make_valid(field, -1), filename ? g_utf8_make_valid(filename, -1) : NULL, bytes};
    g_ptr_array_add(request->uploads, upload);
}

static size_t announced_size(const Request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

bool body_is_announced(const Request *request)
{
    return announced_size(request) > 0 || request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static bool check_size(size_t size, Fault *fault)
{
    return size <= MAX_BODY_BYTES ||
           fault_set(fault, FAULT_TOO_LARGE, "A body is limited to %d MiB. Send fewer rows or columns.",
                     MAX_BODY_BYTES >> 20);
}

static bool hold(Body *body, size_t bytes)
{
    Request *request = body->request;
    if (!quota_raise(&request->turn.capacity->bodies, &body->in_quota, bytes))
        return fault_set(&request->fault, FAULT_BUSY,
                         "Too many large uploads are under way. Try again shortly.");
    return budget_reserve(&body->budget, bytes) || budget_held(&body->budget, &request->fault);
}

static bool is_encoded_as(const Request *request, const char *encoding)
{
    const char *given = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    return g_ascii_strcasecmp(given ? given : "identity", encoding) == 0;
}

bool body_begin(Body *body)
{
    Request *request = body->request;
    request->uploads = g_ptr_array_new_with_free_func(upload_free);
    if (!body_is_announced(request))
        return true;
    if (!request->route || request->route->access == ACCESS_OPEN)
        return fault_set(&request->fault, FAULT_UNREADABLE, "This request takes no body.");
    if (!is_encoded_as(request, "identity") && !is_encoded_as(request, "gzip")) {
        reply_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING, "gzip");
        return request_refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                              "Send the body uncompressed, or with Content-Encoding: gzip.");
    }
    body->budget.patience_seconds = PATIENCE_SECONDS;
    /* All that is announced is held from the start, or many large bodies would each get half way. */
    size_t size = announced_size(request);
    if (!check_size(size, &request->fault) || !hold(body, size))
        return false;
    body->bytes = g_string_sized_new(size);
    return true;
}

bool body_receive(Body *body, const char *bytes, size_t size)
{
    Fault *fault = &body->request->fault;
    body->received += size;
    if (fault->kind == FAULT_NONE && check_size(body->received, fault) &&
        hold(body, MAX(body->received, announced_size(body->request))))
        g_string_append_len(body->bytes, bytes, (gssize)size);
    else
        body_release(body);
    return body->received <= MAX_DISCARDED_BYTES;
}

/* Makes the body `size` bytes long, or as long as it may be. */
static bool make_room(Body *body, size_t size, size_t packed_size)
{
    size = MIN(size, MAX_BODY_BYTES);
    return hold(body, packed_size + size) && g_string_set_size(body->bytes, size);
}

/* gzip is one member or several, each ending with the size of what it holds. So the last four bytes tell the
 * room for a body of one, and for several it is doubled until they fit. */
static bool inflate_members(Body *body, const GString *packed, struct libdeflate_decompressor *inflater)
{
    Fault *fault = &body->request->fault;
    uint32_t last_size = 0;
    memcpy(&last_size, packed->str + packed->len - sizeof last_size, sizeof last_size);
    if (!make_room(body, GUINT32_FROM_LE(last_size), packed->len))
        return false;
    size_t size = 0;
    for (size_t done = 0; done < packed->len;) {
        size_t read = 0, written = 0, room = body->bytes->len;
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(inflater, packed->str + done, packed->len - done,
                                          body->bytes->str + size, room - size, &read, &written);
        if (result == LIBDEFLATE_SUCCESS) {
            done += read;
            size += written;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return fault_set(fault, FAULT_UNREADABLE, "The gzip body is damaged or cut short.");
        } else if (!check_size(room + 1, fault) || !make_room(body, 2 * room + packed->len, packed->len)) {
            return false;
        }
    }
    g_string_truncate(body->bytes, size);
    return true;
}

static bool inflate_body(Body *body)
{
    Fault *fault = &body->request->fault;
    g_autoptr(GString) packed = g_steal_pointer(&body->bytes);
    if (packed->len < sizeof(uint32_t) || !g_str_has_prefix(packed->str, "\x1f\x8b"))
        return fault_set(fault, FAULT_UNREADABLE, "The body is not gzip, as its Content-Encoding says.");
    body->bytes = g_string_new(NULL);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool inflated = inflater ? inflate_members(body, packed, inflater) : fault_no_memory(fault);
    libdeflate_free_decompressor(inflater);
    return inflated;
}

/* The value of `; name=value` in a header's line, with or without quotes; NULL if there is none. */
static char *header_parameter(const char *line, const char *name)
{
    for (const char *at = line + strcspn(line, ";\r"); *at == ';'; at += strcspn(at, ";\r")) {
        const char *key = at + 1 + strspn(at + 1, " \t");
        at = key + strcspn(key, "=;\r");
        if (*at != '=')
            continue;
        bool wanted = (size_t)(at - key) == strlen(name) && g_ascii_strncasecmp(key, name, strlen(name)) == 0;
        bool quoted = *++at == '"';
        g_autoptr(GString) value = g_string_new(NULL);
        for (at += quoted; *at && !strchr(quoted ? "\"\r" : "; \t\r", *at); at++) {
            /* Other backslashes stay: browsers on Windows have sent whole paths. */
            at += quoted && at[0] == '\\' && at[1] == '"';
            g_string_append_c(value, *at);
        }
        if (wanted)
            return g_string_free(g_steal_pointer(&value), FALSE);
    }
    return NULL;
}

/* .NET gives a name that is not ASCII only as filename*=utf-8''… (RFC 8187). */
static char *filename_of(const char *disposition)
{
    g_autofree char *extended = header_parameter(disposition, "filename*");
    const char *quote = extended ? strrchr(extended, '\'') : NULL;
    char *name = quote ? g_uri_unescape_string(quote + 1, NULL) : NULL;
    return name ? name : header_parameter(disposition, "filename");
}

static bool fault_bad_form(Fault *fault)
{
    return fault_set(fault, FAULT_UNREADABLE,
                     "The multipart form is malformed, cut short, or has over %d parts.", MAX_FORM_PARTS);
}

/* `start` is the line break before the part's headers. A field of one short line is an option; anything else
 * is a file, even without a file's name. An empty field counts as absent. */
static bool add_part(Request *request, const char *start, const char *end)
{
    static const char gap[] = "\r\n\r\n";
    /* The gap before empty content may share its second line break with the boundary. */
    const char *headers_end =
        memmem(start, MIN((size_t)(end - start) + 2, MAX_PART_HEADER_BYTES), gap, strlen(gap));
    if (!headers_end)
        return fault_bad_form(&request->fault);
    const char *content = headers_end + strlen(gap);
    if (content >= end)
        return true;
    g_autofree char *headers = g_strndup(start, (size_t)(headers_end - start));
    const char *disposition = strcasestr(headers, "\ncontent-disposition:");
    g_autofree char *field = disposition ? header_parameter(disposition, "name") : NULL;
    g_autofree char *filename = disposition ? filename_of(disposition) : NULL;
    size_t size = (size_t)(end - content);
    if (field && !filename && size <= MAX_OPTION_BYTES && !memchr(content, '\n', size))
        return request_add_field(request, field, content, size);
    upload_add(request, field ? field : "", filename, g_string_new_len(content, (gssize)size));
    return true;
}

/* RFC 7578. libmicrohttpd's own reader drops names that are not in quotes. */
static bool read_form(Request *request, const char *type, const GString *form)
{
    g_autofree char *boundary = header_parameter(type, "boundary");
    if (!boundary || !*boundary)
        return fault_bad_form(&request->fault);
    g_autofree char *delimiter = g_strconcat("\r\n--", boundary, NULL);
    size_t length = strlen(delimiter);
    const char *end = form->str + form->len, *at = memmem(form->str, form->len, delimiter + 2, length - 2);
    at = at ? at + length - 2 : end;
    for (size_t parts = 0; strncmp(at, "--", 2) != 0; parts++) {
        const char *next = memmem(at, (size_t)(end - at), delimiter, length);
        if (!next || parts == MAX_FORM_PARTS)
            return fault_bad_form(&request->fault);
        if (!add_part(request, at, next))
            return false;
        at = next + length;
    }
    return true;
}

bool body_end(Body *body)
{
    static const char form_type[] = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    Request *request = body->request;
    if (request->fault.kind != FAULT_NONE || body->received == 0)
        return request->fault.kind == FAULT_NONE;
    if (is_encoded_as(request, "gzip") && !inflate_body(body))
        return false;
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (!type || g_ascii_strncasecmp(type, form_type, strlen(form_type)) != 0) {
        upload_add(request, "", NULL, g_steal_pointer(&body->bytes));
        return true;
    }
    g_autoptr(GString) form = g_steal_pointer(&body->bytes);
    bool read =
        (budget_reserve(&body->budget, 2 * form->len) || budget_held(&body->budget, &request->fault)) &&
        read_form(request, type, form);
    budget_settle(&body->budget, form->len);
    return read;
}

void body_release(Body *body)
{
    if (body->bytes)
        g_string_free(g_steal_pointer(&body->bytes), TRUE);
    g_clear_pointer(&body->request->uploads, g_ptr_array_unref);
    quota_release(&body->request->turn.capacity->bodies, &body->in_quota);
    budget_settle(&body->budget, 0);
}
