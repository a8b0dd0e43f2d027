/* What data sets, models and benchmarks share: being stored, listed, shown, awaited and deleted. */
#pragma once

#include "server/api/service.h"
#include "server/http/request.h"

/* The `limit` and `cursor` of a list. */
Page page_read(Fields *query);
/* The `format` of an answer that is JSON or CSV. */
bool format_is_csv(Fields *query, bool by_default);

/* Replies with what an earlier request with this Idempotency-Key made, if there is such a thing; else calls
 * `create`. So a retry succeeds whatever has changed since. */
bool resource_create_once(Request *request, Handler *create);
/* Stores a resource, queues it if it is a job, honours Prefer, and replies. */
bool resource_submit(Request *request, const Submission *submission);
/* The resource that the path names, as GET shows it, after any wait that the client prefers. */
json_t *resource_document(Request *request, Kind kind);
/* Takes over one resource's document, and sends it with what lists leave out: a benchmark's splits. */
bool resource_reply(Request *request, Kind kind, unsigned status, json_t *document);
/* A data set or a ready model, from the cache. */
Cached *resource_load(Request *request, Kind kind, const char *id);
/* Stored bytes of the resource that the path names; FAULT_CONFLICT unless it is ready. */
GBytes *resource_bytes(Request *request, Kind kind, Slot slot);
