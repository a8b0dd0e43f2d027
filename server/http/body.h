/* Receives a body, raw or as a multipart form, within its own limit and a budget that all bodies share. */
#pragma once

#include "server/http/request.h"

/* Starts zeroed, but for the first two. */
typedef struct {
    Request *request;
    atomic_size_t *all_bytes; /* of the bodies that are being held */
    struct MHD_PostProcessor *form;
    size_t received, budgeted;
} Body;

bool body_is_announced(const Request *request);
bool body_begin(Body *body);
/* False if the client should be cut off. */
bool body_receive(Body *body, const char *bytes, size_t size);
bool body_end(Body *body);
void body_release(Body *body);
