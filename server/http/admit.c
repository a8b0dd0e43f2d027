#include "server/http/exchange.h"

enum { MAX_PARAMETERS = 256, MAX_HEADER_BYTES = 48 << 10 };

bool parameter_add(Exchange *exchange, const char *name, size_t name_size, const char *value,
                   size_t value_size)
{
    json_t *parameters = exchange->request.query.object;
    Fault *fault = &exchange->request.fault;
    if (!g_utf8_validate_len(name, name_size, NULL) || !g_utf8_validate_len(value, value_size, NULL))
        return fault_set(fault, FAULT_UNREADABLE,
                         "A parameter is not UTF-8 text. Percent-encode it as UTF-8.");
    if (json_object_get(parameters, name))
        return fields_refuse(&exchange->request.query, name, "is given twice.");
    if (json_object_size(parameters) == MAX_PARAMETERS)
        return fault_set(fault, FAULT_UNUSABLE, "There are more than %d parameters.", MAX_PARAMETERS);
    json_object_set_new_nocheck(parameters, name, json_stringn_nocheck(value, value_size));
    return true;
}

static enum MHD_Result add_argument(void *exchange, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    bool blank = name_size == 0 && value_size == 0; /* as in "?&a=1" */
    return blank || parameter_add(exchange, name, name_size, value ? value : "", value_size) ? MHD_YES
                                                                                             : MHD_NO;
}

static bool refuse(Exchange *exchange, unsigned status, const char *reason)
{
    if (exchange->request.fault.kind == FAULT_NONE)
        exchange->refusal = status;
    return fault_set(&exchange->request.fault, FAULT_UNUSABLE, "%s", reason);
}

static bool authorize(Exchange *exchange, Access needed)
{
    static const char scheme[] = "Bearer ";
    Request *request = &exchange->request;
    if (needed == ACCESS_OPEN)
        return true;
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                      "A key is needed, in the header \"Authorization: Bearer KEY\". The administrator's is "
                      "BSFCD_API_KEY, or else the file api-key in the service's data directory.");
    g_autofree char *key = g_strstrip(g_strdup(header + strlen(scheme)));
    if (!keyring_identify(exchange->server->application.keyring, key, &exchange->caller, &request->fault))
        return refuse(exchange, MHD_HTTP_UNAUTHORIZED, "The key is wrong, or has been revoked.");
    return exchange->caller.access >= needed ||
           refuse(exchange, MHD_HTTP_FORBIDDEN,
                  needed == ACCESS_ADMIN
                      ? "Only the administrator's key may manage keys."
                      : "This key may only read. Uploading, training and deleting need a write key.");
}

static bool refuse_path(Exchange *exchange)
{
    Request *request = &exchange->request;
    if (g_str_has_prefix(exchange->path, "/v1") && !authorize(exchange, ACCESS_READ))
        return false;
    g_autofree char *methods = route_methods(exchange->server->application.routes, exchange->path);
    if (!methods)
        return fault_set(&request->fault, FAULT_NOT_FOUND, "There is no such route. /docs lists them all.");
    reply_header(request, MHD_HTTP_HEADER_ALLOW, methods);
    g_autofree char *reason = g_strdup_printf("This route takes only %s.", methods);
    return refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, reason);
}

bool exchange_admit(Exchange *exchange)
{
    Request *request = &exchange->request;
    request->route = route_find(exchange->server->application.routes, exchange->method, exchange->path,
                                &exchange->parameter);
    request->id = exchange->parameter;
    if (client_is_surplus(exchange->client))
        return fault_set(&request->fault, FAULT_BUSY, "All %zu connections are in use. Try again shortly.",
                         exchange->server->application.settings->max_connections);
    if (MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size >
        MAX_HEADER_BYTES)
        return fault_set(&request->fault, FAULT_TOO_LARGE, "The URL and headers are limited to %d KiB.",
                         MAX_HEADER_BYTES >> 10);
    if (g_str_equal(exchange->method, MHD_HTTP_METHOD_OPTIONS))
        return true;
    if (!request->route)
        return refuse_path(exchange);
    if (!authorize(exchange, request->route->access))
        return false;
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_argument, exchange);
    return request->fault.kind == FAULT_NONE;
}
