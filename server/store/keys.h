/* Issued keys in the database, which holds only their hashes. */
#pragma once

#include "server/store/resources.h"

/* Each may do all that those before it may. */
typedef enum { ACCESS_OPEN, ACCESS_READ, ACCESS_WRITE, ACCESS_ADMIN } Access;

/* The names of ACCESS_READ and ACCESS_WRITE, and NULL. */
extern const char *const key_roles[];

typedef struct {
    char id[ID_SIZE];
    Access access;
} Caller;

/* Returns the key as it is listed. `retry` may be NULL. */
json_t *store_key_insert(Database *database, const char *name, const char *role, const Hash *hash,
                         const Retry *retry, Fault *fault);
json_t *store_key_list(Database *database, const Page *page, Fault *fault);
bool store_key_delete(Database *database, const char *id, Fault *fault);

/* Who a key belongs to. Keys that were found once are remembered, so a request needs no query. */
typedef struct Keyring Keyring;

/* `informed` says whether revocations reach this replica. While they do not, a key is trusted for a minute
 * from its last use. */
Keyring *keyring_new(Database *database, const char *admin_key, const atomic_bool *informed);
void keyring_free(Keyring *keyring);

/* False without a fault if the key is wrong. */
bool keyring_identify(Keyring *keyring, const char *key, Caller *caller, Fault *fault);
/* After a revocation: every key is looked up again. */
void keyring_forget(Keyring *keyring);
