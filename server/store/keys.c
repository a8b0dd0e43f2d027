#include "server/store/keys.h"

#include "server/system/sync.h"

#define DESCRIPTION "id, name, role, " SQL_TIME("created_at")

enum { TRUST_SECONDS = 60 };

const char *const key_roles[] = {"read", "write", NULL};

static json_t *key_at(const PGresult *result, int row)
{
    return json_pack("{ss ss ss ss}", "id", sql_text(result, row, 0), "name", sql_text(result, row, 1),
                     "role", sql_text(result, row, 2), "created_at", sql_text(result, row, 3));
}

json_t *store_key_insert(Database *database, const char *name, const char *role, const Hash *hash,
                         const Retry *retry, Fault *fault)
{
    char id[ID_SIZE];
    id_generate(id, "ky");
    /* The update changes nothing; it makes the statement return the earlier row. */
    g_autoptr(PGresult) result =
        database_query(database,
                       "INSERT INTO api_keys (id, name, role, hash, retry_key) VALUES ($1, $2, $3, $4, $5)"
                       " ON CONFLICT (retry_key) DO UPDATE SET name = api_keys.name RETURNING " DESCRIPTION,
                       VALUES(TEXT(id), TEXT(name), TEXT(role), BYTES(hash, HASH_SIZE),
                              BYTES(retry ? &retry->key : NULL, HASH_SIZE)),
                       fault);
    if (!result)
        return NULL;
    if (g_str_equal(sql_text(result, 0, 0), id))
        return key_at(result, 0);
    fault_set(fault, FAULT_CONFLICT,
              "This Idempotency-Key made the key %s already, and a key is shown only once. If that answer "
              "was lost, delete the key and ask again.",
              sql_text(result, 0, 0));
    return NULL;
}

static bool store_key_find(Database *database, const Hash *hash, Caller *caller, Fault *fault)
{
    g_autoptr(PGresult) result =
        database_query(database, "SELECT id, role = 'write' FROM api_keys WHERE hash = $1",
                       VALUES(BYTES(hash, HASH_SIZE)), fault);
    if (PQntuples(result) == 0)
        return false;
    g_strlcpy(caller->id, sql_text(result, 0, 0), sizeof caller->id);
    caller->access = sql_integer(result, 0, 1) ? ACCESS_WRITE : ACCESS_READ;
    return true;
}

json_t *store_key_list(Database *database, const Page *page, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(
        database,
        "SELECT " DESCRIPTION
        ", place::text FROM api_keys WHERE place < $1 ORDER BY api_keys.place DESC LIMIT $2 + 1",
        VALUES(INTEGER(page->before), INTEGER(page->limit)), fault);
    if (!result)
        return NULL;
    json_t *items = json_array();
    int count = MIN(PQntuples(result), (int)page->limit);
    for (int row = 0; row < count; row++)
        json_array_append_new(items, key_at(result, row));
    return json_pack("{so ss?}", "items", items, "next",
                     PQntuples(result) > count ? sql_text(result, count - 1, 4) : NULL);
}

bool store_key_delete(Database *database, const char *id, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(database, "DELETE FROM api_keys WHERE id = $1 RETURNING id",
                                                VALUES(id_value(id)), fault);
    return PQntuples(result) > 0 ||
           fault_set(fault, FAULT_NOT_FOUND,
                     "There is no key with that id. GET /v1/keys lists those that exist.");
}

typedef struct {
    Hash hash;
    Caller caller;
    double checked_at;
} KnownKey;

struct Keyring {
    Database *database;
    Hash admin;
    const atomic_bool *informed;

    pthread_mutex_t lock; /* of all below */
    GHashTable *known;
    uint64_t era; /* a look-up that a revocation overtook must not be remembered */
};

static guint table_hash(gconstpointer hash)
{
    guint start = 0;
    memcpy(&start, hash, sizeof start);
    return start;
}

static gboolean table_equal(gconstpointer a, gconstpointer b)
{
    return hash_equal(a, b);
}

Keyring *keyring_new(Database *database, const char *admin_key, const atomic_bool *informed)
{
    Keyring *keyring = g_new(Keyring, 1);
    *keyring = (Keyring){.database = database,
                         .admin = hash_of(admin_key, strlen(admin_key)),
                         .informed = informed,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .known = g_hash_table_new_full(table_hash, table_equal, NULL, g_free)};
    return keyring;
}

void keyring_free(Keyring *keyring)
{
    g_hash_table_unref(keyring->known);
    g_free(keyring);
}

static bool recall(Keyring *keyring, const Hash *hash, Caller *caller, uint64_t *era)
{
    LOCKED(&keyring->lock);
    *era = keyring->era;
    KnownKey *known = g_hash_table_lookup(keyring->known, hash);
    if (!known)
        return false;
    if (*keyring->informed)
        known->checked_at = clock_seconds();
    else if (clock_seconds() - known->checked_at > TRUST_SECONDS)
        return false;
    *caller = known->caller;
    return true;
}

static void remember(Keyring *keyring, const Hash *hash, const Caller *caller, uint64_t era)
{
    LOCKED(&keyring->lock);
    if (era != keyring->era)
        return;
    KnownKey *known = g_new(KnownKey, 1);
    *known = (KnownKey){*hash, *caller, clock_seconds()};
    g_hash_table_replace(keyring->known, &known->hash, known);
}

bool keyring_identify(Keyring *keyring, const char *key, Caller *caller, Fault *fault)
{
    Hash hash = hash_of(key, strlen(key));
    if (hash_equal(&hash, &keyring->admin)) {
        *caller = (Caller){.id = "admin", .access = ACCESS_ADMIN};
        return true;
    }
    uint64_t era = 0;
    if (recall(keyring, &hash, caller, &era))
        return true;
    /* What has not the form of an issued key is wrong, even while the database is away. */
    if (!g_str_has_prefix(key, KEY_PREFIX) || !store_key_find(keyring->database, &hash, caller, fault))
        return false;
    remember(keyring, &hash, caller, era);
    return true;
}

void keyring_forget(Keyring *keyring)
{
    LOCKED(&keyring->lock);
    keyring->era++;
    g_hash_table_remove_all(keyring->known);
}
