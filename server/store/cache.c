#include "server/store/cache.h"

#include "schema/model.h"
#include "server/system/sync.h"

enum { LOADING_LOCKS = 64, DOCUMENT_BYTES = 16 << 10 };

typedef struct {
    Cached cached; /* first, so that one pointer is the other */
    char id[ID_SIZE];
    Kind kind;
    size_t bytes;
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
    json_decref(cached->document);
    g_clear_pointer(&cached->dataset, dataset_free);
    g_clear_pointer(&cached->model, model_free);
    g_free(entry);
}

const char *cached_name(const Cached *cached)
{
    return json_string_value(json_object_get(cached->document, "name"));
}

static void evict(Cache *cache, CacheEntry *entry)
{
    g_hash_table_remove(cache->by_id, entry->id);
    g_queue_unlink(&cache->by_use, &entry->link);
    cache->bytes -= entry->bytes;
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
    while (cache->by_use.tail && cache->bytes + entry->bytes > cache->byte_limit)
        evict(cache, cache->by_use.tail->data);
    atomic_fetch_add(&entry->references, 1);
    g_hash_table_insert(cache->by_id, entry->id, entry);
    g_queue_push_head_link(&cache->by_use, &entry->link);
    cache->bytes += entry->bytes;
}

static Model *load_model(Database *database, const json_t *document, GBytes *content, Fault *fault)
{
    Model *model = model_load(g_bytes_get_data(content, NULL), g_bytes_get_size(content), fault);
    if (!model || model_is_annotated(model))
        return model;
    const char *id = json_string_value(json_object_get(document, "dataset"));
    g_autoptr(GBytes) stored = store_read(database, id, SLOT_CONTENT, fault);
    g_autoptr(Dataset) dataset = stored ? dataset_load(stored, fault) : NULL;
    if (dataset && model_upgrade(model, document, dataset, fault))
        return model;
    model_free(model);
    return NULL;
}

static CacheEntry *load(Database *database, Kind kind, const char *id, Fault *fault)
{
    g_autoptr(json_t) document = store_describe_ready(database, kind, id, fault);
    g_autoptr(GBytes) content = document ? store_read(database, id, SLOT_CONTENT, fault) : NULL;
    if (!content)
        return NULL;
    Cached cached = {0};
    if (kind == KIND_MODEL)
        cached.model = load_model(database, document, content, fault);
    else
        cached.dataset = dataset_load(content, fault);
    if (!cached.model && !cached.dataset)
        return NULL;
    json_object_del(document, "superseded_by"); /* which changes unannounced */
    cached.document = g_steal_pointer(&document);

    CacheEntry *entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){.cached = cached, .kind = kind, .references = 1, .link.data = entry};
    entry->bytes =
        DOCUMENT_BYTES + (cached.model ? model_bytes(cached.model) : dataset_bytes(cached.dataset));
    g_strlcpy(entry->id, id, sizeof entry->id);
    return entry;
}

Cached *cache_get(Cache *cache, Kind kind, const char *id, Fault *fault)
{
    uint64_t drops = 0;
    Cached *cached = find(cache, kind, id, &drops);
    if (cached)
        return cached;
    LOCKED(&cache->loading[stripe_of(id)]);
    cached = find(cache, kind, id, &drops);
    if (cached)
        return cached;
    CacheEntry *entry = load(cache->database, kind, id, fault);
    if (!entry)
        return NULL;
    keep(cache, entry, drops);
    return &entry->cached;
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

size_t cache_bytes(Cache *cache)
{
    LOCKED(&cache->lock);
    return cache->bytes;
}
