#include "server/store/cache.h"

#include "base/memory.h"
#include "schema/model.h"
#include "schema/recipe.h"
#include "server/system/sync.h"

enum { LOADING_LOCKS = 64 };

typedef struct {
    Cached cached; /* first, so that one pointer is the other */
    char id[ID_SIZE];
    Kind kind;
    Budget budget; /* which is settled at its size */
    atomic_size_t references;
    GList link;
} CacheEntry;

struct Cache {
    Database *database;
    size_t byte_limit;
    /* Of many requests for one cold model, one loads it and the others wait here. */
    pthread_mutex_t loading[LOADING_LOCKS];

    pthread_mutex_t lock; /* of all below */
    GHashTable *by_id;
    GQueue by_use; /* the latest first */
    size_t bytes;
    uint64_t drops[LOADING_LOCKS]; /* a load that a drop overtook must not be kept */
};

Cache *cache_new(Database *database, size_t byte_limit)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){.database = database,
                     .byte_limit = byte_limit,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .by_id = g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < LOADING_LOCKS; i++)
        pthread_mutex_init(&cache->loading[i], NULL);
    return cache;
}

void cached_release(Cached *cached)
{
    CacheEntry *entry = (CacheEntry *)cached;
    if (!entry || atomic_fetch_sub(&entry->references, 1) > 1)
        return;
    Budget *own = budget_switch(NULL);
    json_decref(cached->document);
    g_clear_pointer(&cached->dataset, dataset_free);
    g_clear_pointer(&cached->model, model_free);
    g_free(cached->samples);
    budget_switch(own);
    budget_settle(&entry->budget, 0);
    g_free(entry);
}

const char *cached_name(const Cached *cached)
{
    return document_text(cached->document, "name");
}

static void evict(Cache *cache, CacheEntry *entry)
{
    g_hash_table_remove(cache->by_id, entry->id);
    g_queue_unlink(&cache->by_use, &entry->link);
    cache->bytes -= entry->budget.reserved;
    cached_release(&entry->cached);
}

void cache_free(Cache *cache)
{
    while (cache->by_use.head)
        evict(cache, cache->by_use.head->data);
    g_hash_table_unref(cache->by_id);
    g_free(cache);
}

static size_t stripe_of(const char *id)
{
    return g_str_hash(id) % LOADING_LOCKS;
}

static Cached *find(Cache *cache, Kind kind, const char *id, uint64_t *drops)
{
    LOCKED(&cache->lock);
    *drops = cache->drops[stripe_of(id)];
    CacheEntry *entry = g_hash_table_lookup(cache->by_id, id);
    if (!entry || entry->kind != kind)
        return NULL;
    g_queue_unlink(&cache->by_use, &entry->link);
    g_queue_push_head_link(&cache->by_use, &entry->link);
    atomic_fetch_add(&entry->references, 1);
    return &entry->cached;
}

static void keep(Cache *cache, CacheEntry *entry, uint64_t drops)
{
    LOCKED(&cache->lock);
    if (drops != cache->drops[stripe_of(entry->id)])
        return;
    /* One that alone exceeds the limit stays until the next comes, or each request would load it again. */
    while (cache->by_use.tail && cache->bytes + entry->budget.reserved > cache->byte_limit)
        evict(cache, cache->by_use.tail->data);
    atomic_fetch_add(&entry->references, 1);
    g_hash_table_insert(cache->by_id, entry->id, entry);
    g_queue_push_head_link(&cache->by_use, &entry->link);
    cache->bytes += entry->budget.reserved;
}

static Model *load_model(Database *database, const json_t *document, Stream *content, Fault *fault)
{
    Model *model = model_read(content, fault);
    if (!model || model_is_annotated(model))
        return model;
    const char *id = document_text(document, "dataset");
    g_autoptr(GBytes) stored = store_read(database, id, SLOT_CONTENT, fault);
    g_autoptr(Dataset) dataset = stored ? dataset_load(stored, fault) : NULL;
    if (dataset && model_upgrade(model, document, dataset, fault))
        return model;
    model_free(model);
    return NULL;
}

/* Takes over the document. */
static CacheEntry *load(Kind kind, json_t *document, ChunkReader *content, Fault *fault)
{
    CacheEntry *entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){.cached.document = document, .kind = kind, .references = 1, .link.data = entry};
    g_strlcpy(entry->id, content->id, sizeof entry->id);
    json_object_del(document, "superseded_by"); /* which changes unannounced */
    if (kind == KIND_MODEL) {
        entry->cached.model = load_model(content->database, document, &content->stream, fault);
        memory_take(sizeof(SampleCache));
        entry->cached.samples = g_new0(SampleCache, 1);
        pthread_mutex_init(&entry->cached.samples->lock, NULL);
    } else {
        g_autoptr(GBytes) bytes = chunk_reader_bytes(content);
        entry->cached.dataset = bytes ? dataset_load(bytes, fault) : NULL;
    }
    if (budget_held(budget_current(), fault) && (entry->cached.model || entry->cached.dataset))
        return entry;
    cached_release(&entry->cached);
    return NULL;
}

Cached *cache_get(Cache *cache, Kind kind, const char *id, Fault *fault)
{
    uint64_t drops = 0, later_drops = 0;
    Cached *cached = find(cache, kind, id, &drops);
    if (cached)
        return cached;
    Budget *budget = budget_current();
    size_t spent = budget->spent, reserved = budget->reserved;
    g_autoptr(json_t) document = store_describe_ready(cache->database, kind, id, fault);
    g_auto(ChunkReader) content = {0};
    /* The wait for memory comes before the lock, which those who hold memory may want. A data set's bytes are
     * held beside its columns. */
    if (!document || !chunk_reader_open(&content, cache->database, id, SLOT_CONTENT, fault) ||
        !memory_expect(content.stream.size * (kind == KIND_MODEL ? 1 : 2), fault))
        return NULL;
    LOCKED(&cache->loading[stripe_of(id)]);
    cached = find(cache, kind, id, &later_drops);
    /* Nor may the load wait for admission: all who are admitted may be waiting for this lock. */
    bool (*admit)(Budget *, size_t, bool) = budget->admit;
    budget->admit = NULL;
    CacheEntry *entry = cached ? NULL : load(kind, g_steal_pointer(&document), &content, fault);
    budget->admit = admit;
    if (entry) {
        /* Its size is what the loading was charged and did not give back. */
        budget_settle(&entry->budget, sizeof *entry + budget->spent - spent);
        keep(cache, entry, drops);
        cached = &entry->cached;
    }
    g_clear_pointer(&document, json_decref);
    budget_settle(budget, reserved);
    budget->spent = spent;
    return cached;
}

void cache_drop(Cache *cache, const char *id)
{
    LOCKED(&cache->lock);
    cache->drops[stripe_of(id)]++;
    CacheEntry *entry = g_hash_table_lookup(cache->by_id, id);
    if (entry)
        evict(cache, entry);
}

/* Holds every entry. Also makes the loads under way void, since they are not among them. */
static GPtrArray *entries_to_check(Cache *cache)
{
    LOCKED(&cache->lock);
    for (size_t i = 0; i < LOADING_LOCKS; i++)
        cache->drops[i]++;
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)cached_release);
    for (GList *link = cache->by_use.head; link; link = link->next) {
        ((CacheEntry *)link->data)->references++;
        g_ptr_array_add(entries, link->data);
    }
    return entries;
}

static bool agree_on(const json_t *a, const json_t *b, const char *member)
{
    return json_equal(json_object_get(a, member), json_object_get(b, member));
}

bool cache_revalidate(Cache *cache)
{
    g_autoptr(GPtrArray) entries = entries_to_check(cache);
    for (guint i = 0; i < entries->len; i++) {
        const CacheEntry *entry = entries->pdata[i];
        Fault fault = {0};
        g_autoptr(json_t) stored = store_describe(cache->database, entry->kind, entry->id, &fault);
        if (fault.kind == FAULT_UNAVAILABLE)
            return false;
        if (!agree_on(stored, entry->cached.document, "name") ||
            !agree_on(stored, entry->cached.document, "tags"))
            cache_drop(cache, entry->id);
    }
    return true;
}

bool cache_shed(void *argument)
{
    Cache *cache = argument;
    LOCKED(&cache->lock);
    for (GList *link = cache->by_use.tail; link; link = link->prev) {
        CacheEntry *entry = link->data;
        if (entry->references == 1) {
            evict(cache, entry);
            return true;
        }
    }
    return false;
}

size_t cache_bytes(Cache *cache)
{
    LOCKED(&cache->lock);
    return cache->bytes;
}
