#include "server/http/exchange.h"

#include "base/clock.h"
#include "server/http/body.h"
#include "server/system/log.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum { MAX_HEADER_BYTES = 48 << 10 };

typedef struct {
    Request request;
    Transport *transport;
    Client *client;
    char *parameter; /* the request's id borrows it */
    double started_at;
    Body body;
    size_t reply_in_quota;
    bool body_unread; /* it was refused before its body */
} Exchange;

static bool is_plain(const char *text, const char *characters, size_t longest)
{
    size_t length = strspn(text, characters);
    return length > 0 && length <= longest && !text[length];
}

static Exchange *exchange_new(Transport *transport, struct MHD_Connection *connection, const char *method,
                              const char *path)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .request = {.service = transport->application.service,
                    .method = method,
                    .path = path,
                    .connection = connection,
                    .context.threads = transport->application.threads},
        .transport = transport,
        .body = {&exchange->request},
        .client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .started_at = clock_seconds(),
    };
    Request *request = &exchange->request;
    request->turn = turn_for(&transport->capacity, exchange->client);
    request->context.watch = client_watch(exchange->client);
    request->query = fields_of_query(json_object(), &request->fault);
    const char *given = request_header(request, "X-Request-Id");
    if (given && is_plain(given, PLAIN_CHARACTERS, REQUEST_ID_SIZE - 1))
        g_strlcpy(request->trace_id, given, sizeof request->trace_id);
    else
        snprintf(request->trace_id, sizeof request->trace_id, "%08x-%zx", transport->instance,
                 ++transport->requests);
    transport->in_flight++;
    return exchange;
}

static bool authorize(Exchange *exchange, Access needed)
{
    static const char scheme[] = "Bearer ";
    Request *request = &exchange->request;
    if (needed == ACCESS_OPEN)
        return true;
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return request_refuse(
            request, MHD_HTTP_UNAUTHORIZED,
            "A key is needed, in the header \"Authorization: Bearer KEY\". The administrator's is "
            "BSFCD_API_KEY, or else the file api-key in the service's data directory.");
    g_autofree char *key = g_strstrip(g_strdup(header + strlen(scheme)));
    if (!keyring_identify(exchange->transport->application.keyring, key, &request->caller, &request->fault))
        return request_refuse(request, MHD_HTTP_UNAUTHORIZED, "The key is wrong, or has been revoked.");
    return request->caller.access >= needed ||
           request_refuse(request, MHD_HTTP_FORBIDDEN,
                          needed == ACCESS_ADMIN
                              ? "Only the administrator's key may manage keys."
                              : "This key may only read. Uploading, training and deleting need a write key.");
}

static bool refuse_path(Exchange *exchange)
{
    Request *request = &exchange->request;
    if (g_str_has_prefix(request->path, "/v1") && !authorize(exchange, ACCESS_READ))
        return false;
    g_autofree char *methods = route_methods(exchange->transport->application.routes, request->path);
    if (!methods)
        return fault_set(&request->fault, FAULT_NOT_FOUND, "There is no such route. /docs lists them all.");
    reply_header(request, MHD_HTTP_HEADER_ALLOW, methods);
    g_autofree char *reason = g_strdup_printf("This route takes only %s.", methods);
    return request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, reason);
}

/* Decides from the headers alone, so that nothing is read for a caller without a key. */
static bool admit(Exchange *exchange)
{
    Request *request = &exchange->request;
    request->route = route_find(exchange->transport->application.routes, request->method, request->path,
                                &exchange->parameter);
    request->id = exchange->parameter;
    if (client_is_surplus(exchange->client))
        return fault_set(&request->fault, FAULT_BUSY, "All %zu connections are in use. Try again shortly.",
                         exchange->transport->application.settings->max_connections);
    if (MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size >
        MAX_HEADER_BYTES)
        return fault_set(&request->fault, FAULT_TOO_LARGE, "The URL and headers are limited to %d KiB.",
                         MAX_HEADER_BYTES >> 10);
    if (g_str_equal(request->method, MHD_HTTP_METHOD_OPTIONS))
        return true;
    if (!request->route)
        return refuse_path(exchange);
    return authorize(exchange, request->route->access) && request_read_query(request);
}

static void reply_preflight(Request *request)
{
    reply_header(request, "Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE");
    reply_header(request, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, Prefer, Idempotency-Key, If-None-Match, X-Request-Id");
    reply_header(request, "Access-Control-Max-Age", "7200");
    reply_no_content(request);
}

static void add_cors(const Exchange *exchange, struct MHD_Response *response)
{
    const char *const *origins = (const char *const *)exchange->transport->origins;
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
    const Reply *reply = &exchange->request.reply;
    for (guint i = 0; reply->headers && i < reply->headers->len; i += 2)
        add_unless_set(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    add_cors(exchange, response);
    add_unless_set(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    add_unless_set(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    add_unless_set(response, "Content-Security-Policy", "default-src 'none'");
    add_unless_set(response, "X-Content-Type-Options", "nosniff");
    add_unless_set(response, "X-Request-Id", exchange->request.trace_id);
    if (exchange->transport->draining || client_is_surplus(exchange->client) ||
        client_is_overdue(exchange->client))
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
}

static enum MHD_Result reply_send(Exchange *exchange)
{
    /* The body lives until the exchange ends, which is after it has been sent. */
    const Reply *reply = &exchange->request.reply;
    void *bytes = reply->body ? reply->body->str : (void *)reply->static_body;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->size, bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    add_headers(exchange, response);
    enum MHD_Result queued = MHD_queue_response(exchange->request.connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Nothing that a client made up is logged: a key might have been pasted into the path. */
static const char *path_to_log(const Exchange *exchange)
{
    const Route *route = exchange->request.route;
    if (!route)
        return "";
    return exchange->parameter && id_is_valid(exchange->parameter) ? exchange->request.path : route->path;
}

static void record(const Exchange *exchange, unsigned status)
{
    const Request *request = &exchange->request;
    RequestRecord line = {
        .id = request->trace_id,
        .method = is_plain(request->method, G_CSET_A_2_Z, strlen("OPTIONS")) ? request->method : "",
        .path = path_to_log(exchange),
        .client = client_address(exchange->client),
        .key_id = request->caller.id,
        .status = status,
        .bytes_in = exchange->body.received,
        .bytes_out = request->reply.size,
        .seconds = clock_seconds() - exchange->started_at,
    };
    log_request(&line);
    route_counts_add(exchange->transport->application.counts, request->route, status, line.seconds);
}

static enum MHD_Result answer(Exchange *exchange)
{
    Request *request = &exchange->request;
    const Reply *reply = &request->reply;
    if (reply->status == 0)
        reply_problem(request);
    body_release(&exchange->body);
    turn_leave(&request->turn, reply->body ? reply->size : 0);
    record(exchange, reply->status);
    client_await_reading(exchange->client, reply->size);
    return reply->status == STATUS_CLIENT_LEFT ? MHD_NO : reply_send(exchange);
}

/* Whether the reply may stay in memory for as long as its client takes. What confirms a change always may. */
static bool keep_reply(Exchange *exchange)
{
    Request *request = &exchange->request;
    const Reply *reply = &request->reply;
    if (reply->status != 0 && request->route->access >= ACCESS_WRITE)
        return true;
    if (!budget_held(&request->turn.budget, &request->fault))
        return false;
    return !reply->body || reply->status != MHD_HTTP_OK ||
           quota_await(&exchange->transport->capacity.replies, &exchange->reply_in_quota, reply->size) ||
           fault_set(&request->fault, FAULT_BUSY,
                     "Too many large downloads are under way. Try again shortly.");
}

static void handle(Exchange *exchange)
{
    Request *request = &exchange->request;
    const Route *route = request->route;
    if (!route) {
        reply_preflight(request);
        return;
    }
    /* The key again: it may have been revoked while the body came, or while the request waited. */
    if ((route->takes_query || fields_finish(&request->query)) &&
        turn_enter(&request->turn, route->lane, &request->fault) && authorize(exchange, route->access) &&
        context_proceed(&request->context, &request->fault))
        route->handler(request);
    budget_switch(NULL);
    if (!keep_reply(exchange)) {
        reply_clear(&request->reply);
        g_clear_pointer(&request->fault_members, json_decref);
    }
    /* Cancelled work fails in many ways, but a refusal of what was asked holds however late it comes. */
    if (request->reply.status != 0 || request->fault.kind == FAULT_UNUSABLE ||
        !context_cancelled(&request->context))
        return;
    request->fault = (Fault){0};
    request->refusal = 0;
    if (client_is_overdue(exchange->client))
        fault_set(&request->fault, FAULT_UNUSABLE,
                  "This was stopped at the limit of %.0f s of computing (--max-request-s). Ask for fewer "
                  "points, or use a quicker method.",
                  exchange->transport->capacity.max_seconds);
    else
        context_proceed(&request->context, &request->fault);
}

enum MHD_Result exchange_advance(void *transport, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state)
{
    (void)version;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = exchange_new(transport, connection, method, path);
        client_await_handler(exchange->client);
        bool admitted = admit(exchange) && body_begin(&exchange->body);
        client_await_body(exchange->client, clock_seconds(), 0);
        /* An answer at this stage closes the connection, so a refusal without a body waits for the next. */
        exchange->body_unread = !admitted && body_is_announced(&exchange->request);
        return exchange->body_unread ? answer(exchange) : MHD_YES;
    }
    if (*size > 0) {
        bool proceed = body_receive(&exchange->body, bytes, *size);
        *size = 0;
        client_await_body(exchange->client, exchange->started_at, exchange->body.received);
        return proceed ? MHD_YES : MHD_NO;
    }
    client_await_handler(exchange->client);
    if (body_end(&exchange->body))
        handle(exchange);
    return answer(exchange);
}

void exchange_end(void *transport, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    Request *request = &exchange->request;
    if (request->reply.status == 0)
        record(exchange, STATUS_CLIENT_LEFT);
    if (exchange->body_unread)
        client_linger(exchange->client);
    client_await_request(exchange->client);
    body_release(&exchange->body);
    quota_release(&exchange->transport->capacity.replies, &exchange->reply_in_quota);
    reply_clear(&request->reply);
    turn_leave(&request->turn, 0);
    json_decref(request->query.object);
    json_decref(request->fault_members);
    g_free(exchange->parameter);
    g_free(exchange);
    ((Transport *)transport)->in_flight--;
}
