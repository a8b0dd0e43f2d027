/* The life of a request: admitted on its headers, received, handled, answered and logged. */
#include "server/http/exchange.h"

#include "base/clock.h"
#include "server/system/log.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum { LANE_PATIENCE_SECONDS = 30, UNSENT_BUDGET_BYTES = 512 << 20 };

static bool is_plain(const char *text, const char *characters, size_t longest)
{
    size_t length = strspn(text, characters);
    return length > 0 && length <= longest && !text[length];
}

static Exchange *exchange_new(HttpServer *server, struct MHD_Connection *connection, const char *method,
                              const char *path)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .request = {.service = server->application.service,
                    .exchange = exchange,
                    .context.threads = server->application.threads},
        .server = server,
        .connection = connection,
        .client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        .method = method,
        .path = path,
        .started_at = clock_seconds(),
    };
    exchange->request.context.watch = client_watch(exchange->client);
    exchange->request.query = fields_of_query(json_object(), &exchange->request.fault);
    const char *given = request_header(&exchange->request, "X-Request-Id");
    if (given && is_plain(given, PLAIN_CHARACTERS, REQUEST_ID_SIZE - 1))
        g_strlcpy(exchange->id, given, sizeof exchange->id);
    else
        snprintf(exchange->id, sizeof exchange->id, "%08x-%zx", server->instance, ++server->requests);
    server->in_flight++;
    return exchange;
}

/* Nothing that a client made up is logged: a key might have been pasted into the path. */
static const char *path_to_log(const Exchange *exchange)
{
    const Route *route = exchange->request.route;
    if (!route)
        return "";
    return exchange->parameter && id_is_valid(exchange->parameter) ? exchange->path : route->path;
}

static void record(const Exchange *exchange, unsigned status)
{
    RequestRecord line = {
        .id = exchange->id,
        .method = is_plain(exchange->method, G_CSET_A_2_Z, strlen("OPTIONS")) ? exchange->method : "",
        .path = path_to_log(exchange),
        .client = client_address(exchange->client),
        .key_id = exchange->caller.id,
        .status = status,
        .bytes_in = exchange->received,
        .bytes_out = exchange->reply.size,
        .seconds = clock_seconds() - exchange->started_at,
    };
    log_request(&line);
    route_counts_add(exchange->server->counts, exchange->request.route, status, line.seconds);
}

static enum MHD_Result answer(Exchange *exchange)
{
    const Reply *reply = &exchange->reply;
    if (reply->status == 0)
        reply_problem(&exchange->request);
    body_release(exchange);
    record(exchange, reply->status);
    exchange->server->reply_bytes += reply->size;
    client_await_reading(exchange->client, reply->size);
    return reply_send(exchange);
}

static bool enter_lane(Exchange *exchange, Lane lane)
{
    HttpServer *server = exchange->server;
    if (lane == LANE_NONE)
        return true;
    if (gate_enter(&server->lanes[lane], LANE_PATIENCE_SECONDS)) {
        exchange->lane = lane;
        if (lane == LANE_QUICK || server->reply_bytes <= UNSENT_BUDGET_BYTES)
            return context_proceed(&exchange->request.context, &exchange->request.fault);
    }
    return fault_set(&exchange->request.fault, FAULT_BUSY,
                     "The service is busy with other requests. Try again shortly.");
}

static void handle(Exchange *exchange)
{
    Request *request = &exchange->request;
    const Route *route = request->route;
    if (!route) {
        reply_preflight(request);
        return;
    }
    if ((route->takes_query || fields_finish(&request->query)) && enter_lane(exchange, route->lane))
        route->handler(request);
    request_leave_lane(request);
}

enum MHD_Result exchange_advance(void *server, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state)
{
    (void)version;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = exchange_new(server, connection, method, path);
        client_await_handler(exchange->client);
        bool admitted = exchange_admit(exchange) && body_begin(exchange);
        client_await_body(exchange->client, clock_seconds(), 0);
        /* An answer at this stage closes the connection, so a refusal without a body waits for the next. */
        exchange->body_unread = !admitted && body_is_announced(exchange);
        return exchange->body_unread ? answer(exchange) : MHD_YES;
    }
    if (*size > 0) {
        bool proceed = body_receive(exchange, bytes, *size);
        *size = 0;
        client_await_body(exchange->client, exchange->started_at, exchange->received);
        return proceed ? MHD_YES : MHD_NO;
    }
    client_await_handler(exchange->client);
    if (body_end(exchange))
        handle(exchange);
    return answer(exchange);
}

void exchange_end(void *server, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    if (exchange->reply.status == 0)
        record(exchange, STATUS_CLIENT_LEFT);
    if (exchange->body_unread)
        client_linger(exchange->client);
    client_await_request(exchange->client);
    body_release(exchange);
    exchange->server->reply_bytes -= exchange->reply.size;
    reply_clear(&exchange->reply);
    json_decref(exchange->request.query.object);
    json_decref(exchange->request.fault_members);
    g_free(exchange->parameter);
    g_free(exchange);
    ((HttpServer *)server)->in_flight--;
}
