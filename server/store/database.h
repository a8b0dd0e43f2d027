/* A pool of connections to PostgreSQL. A connection is held for one statement or one transaction, never
 * longer. */
#pragma once

#include "server/store/statement.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)

typedef struct Database Database;

/* Connects when first used, and again whenever a connection has broken. While `away` is set, all fails at
 * once. */
Database *database_new(const char *url, size_t connections, const atomic_bool *away);
/* One more connection, which the pool's users cannot keep busy. Unlike theirs, its commits are not durable
 * and it does not wait for locks: a lost lease only expires, and a claim is soon tried again. */
Database *database_for_leases(const Database *database);
void database_free(Database *database);
/* A connection outside any pool. The fault holds no part of the URL. */
PGconn *database_connect(const char *url, Fault *fault);
PGPing database_ping(const char *url);
bool database_answers(Database *database, Fault *fault);

/* One statement, as a transaction of its own. */
PGresult *database_query(Database *database, const char *sql, const SqlValue *values, Fault *fault);
bool database_execute(Database *database, const char *sql, const SqlValue *values, Fault *fault);

/* Commits unless `work` leaves a fault. After a deadlock, `work` runs again. */
bool database_transact(Database *database, void (*work)(Transaction *transaction, void *argument),
                       void *argument, Fault *fault);

/* Applies the built-in migrations that the database lacks: all or none, and one replica at a time.
 * A database from a newer release is refused untouched. */
bool database_migrate(Database *database, Fault *fault);
