/* Private to the transport: one request and its answer, and what all of them share. */
#pragma once

#include "server/http/clients.h"
#include "server/http/metrics.h"
#include "server/http/server.h"
#include "server/system/sync.h"

#include <microhttpd.h>

enum { REQUEST_ID_SIZE = 65, STATUS_CLIENT_LEFT = 499 /* as nginx logs it */ };

struct HttpServer {
    Application application;
    RouteCounts *counts;
    atomic_bool draining;
    struct MHD_Daemon *daemon;
    char *url, *certificate, *private_key;
    GStrv origins; /* NULL admits any */
    Clients *clients;
    Gate lanes[LANE_COUNT];
    uint32_t instance; /* tells this process's request ids from those of others */
    atomic_size_t requests, in_flight, body_bytes, reply_bytes;
};

typedef struct {
    unsigned status;
    const char *content_type;
    GString *body;
    const char *static_body;
    size_t size;
    GPtrArray *headers; /* names and values in turn; NULL while there are none */
} Reply;

typedef struct Exchange {
    Request request;
    HttpServer *server;
    struct MHD_Connection *connection;
    Client *client;
    const char *method, *path; /* libmicrohttpd's, valid until the exchange ends */
    char *parameter;
    char id[REQUEST_ID_SIZE];
    Caller caller;
    double started_at;

    struct MHD_PostProcessor *form;
    size_t received, budgeted;
    bool body_unread; /* it was refused before its body */
    Lane lane;        /* in which it holds a place */
    unsigned refusal; /* the status of a fault that only HTTP knows, or 0 */
    Reply reply;
} Exchange;

/* exchange.c: libmicrohttpd calls the first for the headers, each piece of the body and the end of it. */
enum MHD_Result exchange_advance(void *server, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state);
void exchange_end(void *server, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);

/* admit.c: decides from the headers alone, so that nothing is read for a caller without a key. */
bool exchange_admit(Exchange *exchange);

/* body.c */
bool body_is_announced(const Exchange *exchange);
bool body_begin(Exchange *exchange);
/* False if the client should be cut off. */
bool body_receive(Exchange *exchange, const char *bytes, size_t size);
bool body_end(Exchange *exchange);
void body_release(Exchange *exchange);
/* Adds a query parameter or a form's text field. */
bool parameter_add(Exchange *exchange, const char *name, size_t name_size, const char *value,
                   size_t value_size);

/* reply.c */
void reply_problem(Request *request);
void reply_preflight(Request *request);
enum MHD_Result reply_send(Exchange *exchange);
void reply_clear(Reply *reply);
