/* Builds replies, and sends each with the headers that all of them carry. */
#include "formats/write/json.h"
#include "formats/write/points.h"
#include "server/http/exchange.h"
#include "server/system/log.h"

void reply_header(Request *request, const char *name, const char *value)
{
    Reply *reply = &request->exchange->reply;
    if (!reply->headers)
        reply->headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reply->headers, g_strdup(name));
    g_ptr_array_add(reply->headers, g_strdup(value));
}

bool reply_text(Request *request, const char *content_type, GString *body)
{
    Reply *reply = &request->exchange->reply;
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
    request->exchange->reply.status = status;
    return true;
}

bool reply_no_content(Request *request)
{
    request->exchange->reply.status = MHD_HTTP_NO_CONTENT;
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
    unsigned status = request->exchange->refusal ? request->exchange->refusal : status_of[fault->kind];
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
        log_error("Request %s: %s", request->exchange->id, fault->detail);
    reply_json(request, status, problem);
    request->exchange->reply.content_type = "application/problem+json";
}

void reply_preflight(Request *request)
{
    reply_header(request, "Access-Control-Allow-Methods", "GET, POST, DELETE");
    reply_header(request, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, Prefer, Idempotency-Key, If-None-Match, X-Request-Id");
    reply_header(request, "Access-Control-Max-Age", "7200");
    reply_no_content(request);
}

static void add_cors(const Exchange *exchange, struct MHD_Response *response)
{
    const char *const *origins = (const char *const *)exchange->server->origins;
    const char *origin = request_header(&exchange->request, MHD_HTTP_HEADER_ORIGIN);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Origin, Accept-Encoding");
    if (!origin || (origins && !g_strv_contains(origins, origin)))
        return;
    MHD_add_response_header(response, "Access-Control-Allow-Origin", origins ? origin : "*");
    MHD_add_response_header(
        response, "Access-Control-Expose-Headers",
        "Location, Retry-After, ETag, Content-Disposition, Preference-Applied, Table-Warnings, X-Request-Id");
}

static void add_unless_set(struct MHD_Response *response, const char *name, const char *value)
{
    if (value && !MHD_get_response_header(response, name))
        MHD_add_response_header(response, name, value);
}

static void add_headers(const Exchange *exchange, struct MHD_Response *response)
{
    const Reply *reply = &exchange->reply;
    for (guint i = 0; reply->headers && i < reply->headers->len; i += 2)
        add_unless_set(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    add_cors(exchange, response);
    add_unless_set(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    add_unless_set(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    add_unless_set(response, "Content-Security-Policy", "default-src 'none'");
    add_unless_set(response, "X-Content-Type-Options", "nosniff");
    add_unless_set(response, "X-Request-Id", exchange->id);
    if (exchange->server->draining || client_is_surplus(exchange->client))
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
}

enum MHD_Result reply_send(Exchange *exchange)
{
    /* The body lives until the exchange ends, which is after it has been sent. */
    const Reply *reply = &exchange->reply;
    void *bytes = reply->body ? reply->body->str : (void *)reply->static_body;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->size, bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    add_headers(exchange, response);
    enum MHD_Result queued = MHD_queue_response(exchange->connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

void reply_clear(Reply *reply)
{
    if (reply->body)
        g_string_free(reply->body, TRUE);
    g_clear_pointer(&reply->headers, g_ptr_array_unref);
}
