/* Data sets and ready models, loaded once and shared between threads. A hit never touches PostgreSQL. */
#pragma once

#include "engine/answers/lookup_table.h"
#include "schema/dataset.h"
#include "schema/fields.h"
#include "server/store/resources.h"

typedef struct Cache Cache;

/* Read-only, and valid until released, even if it is deleted meanwhile. */
typedef struct {
    json_t *document; /* as GET shows it, with `id` */
    Dataset *dataset;
    Model *model;
    SampleCache *samples; /* of a model; it does change, under its own lock */
} Cached;

/* FAULT_NOT_FOUND if there is none; FAULT_CONFLICT if the model is not ready. The thread must have a budget.
 */
Cached *cache_get(Cache *cache, Kind kind, const char *id, Fault *fault);
/* As it is now, or NULL. */
const char *cached_name(const Cached *cached);
void cached_release(Cached *cached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cached, cached_release)

Cache *cache_new(Database *database, size_t byte_limit);
void cache_free(Cache *cache);
void cache_drop(Cache *cache, const char *id);
/* Drops whatever has been deleted or renamed. False if the database could not say. */
bool cache_revalidate(Cache *cache);
/* Drops the entry that has lain unused for longest. False if all are in use. */
bool cache_shed(void *cache);
size_t cache_bytes(Cache *cache);
