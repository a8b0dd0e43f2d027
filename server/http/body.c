#include "server/http/body.h"

#include "server/http/route.h"

#include <microhttpd.h>

enum {
    MAX_BODY_BYTES = 64 << 20,
    BUDGET_BYTES = 512 << 20,
    FREE_BYTES = 64 << 10, /* of each body, so that small requests pass while the budget is spent */
    /* Only the end of a chunked body can be answered, so a refused one is read on, up to this much. */
    MAX_DISCARDED_BYTES = 512 << 20,
    MAX_FORM_PARTS = 256,
    FORM_BUFFER_BYTES = 64 << 10,
};

static void upload_free(void *pointer)
{
    Upload *upload = pointer;
    g_free(upload->field);
    g_free(upload->filename);
    g_string_free(upload->bytes, TRUE);
    g_free(upload);
}

static void upload_add(GPtrArray *uploads, const char *field, const char *filename, size_t expected_size)
{
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){g_utf8_make_valid(field, -1), filename ? g_utf8_make_valid(filename, -1) : NULL,
                       g_string_sized_new(expected_size)};
    g_ptr_array_add(uploads, upload);
}

static Upload *last_upload(const GPtrArray *uploads)
{
    return uploads->len > 0 ? g_ptr_array_index(uploads, uploads->len - 1) : NULL;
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

static bool has_room(Body *body, size_t size, size_t in_flight)
{
    Fault *fault = &body->request->fault;
    if (size > MAX_BODY_BYTES)
        return fault_set(fault, FAULT_TOO_LARGE, "A body is limited to %d MiB. Send fewer rows or columns.",
                         MAX_BODY_BYTES >> 20);
    return size <= FREE_BYTES || in_flight <= BUDGET_BYTES ||
           fault_set(fault, FAULT_BUSY, "Too many large uploads are under way. Try again shortly.");
}

static enum MHD_Result receive_part(void *argument, enum MHD_ValueKind kind, const char *field,
                                    const char *filename, const char *type, const char *encoding,
                                    const char *bytes, uint64_t offset, size_t size)
{
    (void)kind, (void)type, (void)encoding;
    GPtrArray *uploads = ((Body *)argument)->request->uploads;
    if (size == 0)
        return MHD_YES;
    if (offset == 0 && uploads->len == MAX_FORM_PARTS)
        return MHD_NO;
    if (offset == 0 || uploads->len == 0)
        upload_add(uploads, field ? field : "", filename, 0);
    g_string_append_len(last_upload(uploads)->bytes, bytes, (gssize)size);
    return MHD_YES;
}

static bool fault_bad_form(Fault *fault)
{
    return fault_set(fault, FAULT_UNREADABLE,
                     "The multipart form is malformed, cut short, or has over %d parts.", MAX_FORM_PARTS);
}

bool body_begin(Body *body)
{
    Request *request = body->request;
    request->uploads = g_ptr_array_new_with_free_func(upload_free);
    if (!body_is_announced(request))
        return true;
    if (!request->route || request->route->access == ACCESS_OPEN)
        return fault_set(&request->fault, FAULT_UNREADABLE, "This request takes no body.");
    size_t size = announced_size(request);
    if (!has_room(body, size, *body->all_bytes + size))
        return false;
    const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        return fault_set(&request->fault, FAULT_UNREADABLE,
                         "Send the body uncompressed, without Content-Encoding.");

    static const char form[] = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (!type || g_ascii_strncasecmp(type, form, strlen(form)) != 0)
        return true;
    body->form = MHD_create_post_processor(request->connection, FORM_BUFFER_BYTES, receive_part, body);
    return body->form || fault_bad_form(&request->fault);
}

static bool keep(Body *body, const char *bytes, size_t size)
{
    GPtrArray *uploads = body->request->uploads;
    body->budgeted += size;
    if (!has_room(body, body->received, atomic_fetch_add(body->all_bytes, size) + size))
        return false;
    if (body->form)
        return MHD_post_process(body->form, bytes, size) || fault_bad_form(&body->request->fault);
    if (uploads->len == 0)
        upload_add(uploads, "", NULL, MIN(announced_size(body->request), MAX_BODY_BYTES));
    g_string_append_len(last_upload(uploads)->bytes, bytes, (gssize)size);
    return true;
}

bool body_receive(Body *body, const char *bytes, size_t size)
{
    body->received += size;
    if (body->request->fault.kind == FAULT_NONE && !keep(body, bytes, size))
        body_release(body);
    return body->received <= MAX_DISCARDED_BYTES;
}

/* A form's field of one short line is an option; anything else is a file, even without a file's name. */
static bool is_option(const Upload *upload)
{
    return !upload->filename && upload->bytes->len <= FREE_BYTES &&
           !memchr(upload->bytes->str, '\n', upload->bytes->len);
}

bool body_end(Body *body)
{
    Request *request = body->request;
    if (!body->form)
        return request->fault.kind == FAULT_NONE;
    if (!MHD_destroy_post_processor(g_steal_pointer(&body->form)))
        return fault_bad_form(&request->fault);
    for (guint i = request->uploads->len; i-- > 0;) {
        const Upload *upload = g_ptr_array_index(request->uploads, i);
        if (!is_option(upload))
            continue;
        if (!request_add_parameter(request, upload->field, strlen(upload->field), upload->bytes->str,
                                   upload->bytes->len))
            return false;
        g_ptr_array_remove_index(request->uploads, i);
    }
    return true;
}

void body_release(Body *body)
{
    if (body->form)
        MHD_destroy_post_processor(g_steal_pointer(&body->form));
    g_clear_pointer(&body->request->uploads, g_ptr_array_unref);
    *body->all_bytes -= body->budgeted;
    body->budgeted = 0;
}
