#include "server/store/migrate.h"

#include "server/system/embedded.h"
#include "server/system/log.h"

#include <math.h>

#define FOLDER "migrations/"

/* 0 for a file that is no migration. */
static int64_t version_of(const Embedded *file)
{
    return g_str_has_prefix(file->name, FOLDER) ? g_ascii_strtoll(file->name + strlen(FOLDER), NULL, 10) : 0;
}

static void apply_missing(Transaction *transaction, void *unused)
{
    (void)unused;
    transaction->patience_seconds = INFINITY; /* a migration may rewrite all the data */
    transaction_script(transaction,
                       "SELECT pg_advisory_xact_lock(hashtext('bsfcd migrations'));"
                       "CREATE TABLE IF NOT EXISTS schema_migrations ("
                       "  version bigint PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())");
    g_autoptr(PGresult) result =
        transaction_query(transaction, "SELECT coalesce(max(version), 0) FROM schema_migrations", NULL);
    if (!result)
        return;
    int64_t found = sql_integer(result, 0, 0), newest = 0;
    for (const Embedded *file = embedded_files; file->name; file++) {
        newest = MAX(newest, version_of(file));
        if (version_of(file) <= found)
            continue;
        log_info("Applying %s", file->name);
        transaction_script(transaction, file->bytes);
        transaction_execute(transaction, "INSERT INTO schema_migrations VALUES ($1)",
                            VALUES(INTEGER(newest)));
    }
    if (found > newest)
        fault_set(
            &transaction->fault, FAULT_CONFLICT,
            "The database is from a newer release of bsfcd (schema %ld; this one knows %ld) and was left "
            "untouched. Upgrade bsfcd.",
            (long)found, (long)newest);
}

bool migrate(Database *database, Fault *fault)
{
    return database_transact(database, apply_missing, NULL, fault);
}
