/* The life of a request: admitted on its headers, received, handled, answered and logged. */
#pragma once

#include "server/http/metrics.h"

#include <microhttpd.h>

/* What is served. All of it outlives the server. */
typedef struct {
    const Settings *settings;
    const Route *routes;
    RouteCounts *counts;
    Keyring *keyring;
    Threads *threads;
    struct Service *service; /* handed to the handlers */
} Application;

/* What all exchanges share. */
typedef struct {
    Application application;
    GStrv origins; /* NULL admits any */
    Capacity capacity;
    uint32_t instance; /* tells this process's request ids from those of others */
    atomic_size_t requests, in_flight;
    atomic_bool draining;
} Transport;

/* libmicrohttpd calls the first for the headers, each piece of the body and the end of it. */
enum MHD_Result exchange_advance(void *transport, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state);
void exchange_end(void *transport, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);
