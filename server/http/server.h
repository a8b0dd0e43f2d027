/* The HTTP server: libmicrohttpd with a thread for each connection, so that a request may block. */
#pragma once

#include "server/http/exchange.h"

typedef struct HttpServer HttpServer;

/* Binds the address, so that a taken port is noticed before anything is started. -1 on failure. */
int http_listen(const Settings *settings, Fault *fault);
HttpServer *http_start(const Application *application, int listener, Fault *fault);
/* Where a client on this machine finds it. */
const char *http_url(const HttpServer *server);
/* Disconnects idle and slow clients. Call it often. */
void http_tend(HttpServer *server);
/* Accepts no more connections. */
void http_quiesce(HttpServer *server);
bool http_is_idle(const HttpServer *server);
void http_stop(HttpServer *server);

/* Whether the service at the settings' address is ready: a health check for images that have no curl. */
bool http_probe(const Settings *settings);
