/* Receives a body, raw or as a multipart form and perhaps compressed, within its own limit and the quota that
 * all bodies share. */
#pragma once

#include "server/http/request.h"

/* Starts zeroed, but for the request. */
typedef struct {
    Request *request;
    GString *bytes;
    size_t received, in_quota;
    Budget budget;
} Body;

bool body_is_announced(const Request *request);
bool body_begin(Body *body);
/* False if the client should be cut off. */
bool body_receive(Body *body, const char *bytes, size_t size);
/* Gives the request its uploads, and a form's options. */
bool body_end(Body *body);
void body_release(Body *body);
