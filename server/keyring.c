#include "server/keyring.h"

#include "base/clock.h"
#include "server/sync.h"

enum { TRUST_SECONDS = 60 };

typedef struct {
    Hash hash;
    Caller caller;
    double checked_at;
} Known;

struct Keyring {
    Database *database;
    Hash admin;

    pthread_mutex_t lock; /* of all below */
    GHashTable *known;
    bool informed;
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

Keyring *keyring_new(Database *database, const char *admin_key)
{
    Keyring *keyring = g_new(Keyring, 1);
    *keyring = (Keyring){.database = database,
                         .admin = hash_of(admin_key, strlen(admin_key)),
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
    Known *known = g_hash_table_lookup(keyring->known, hash);
    if (!known)
        return false;
    if (keyring->informed)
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
    Known *known = g_new(Known, 1);
    *known = (Known){*hash, *caller, clock_seconds()};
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
        return fault_set(fault, FAULT_UNAUTHORIZED, "The key is wrong, or has been revoked.");
    remember(keyring, &hash, caller, era);
    return true;
}

void keyring_forget(Keyring *keyring)
{
    LOCKED(&keyring->lock);
    keyring->era++;
    g_hash_table_remove_all(keyring->known);
}

void keyring_set_informed(Keyring *keyring, bool informed)
{
    LOCKED(&keyring->lock);
    keyring->informed = informed;
}
