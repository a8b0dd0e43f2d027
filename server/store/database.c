#include "server/store/database.h"

#include "base/memory.h"
#include "server/system/embedded.h"
#include "server/system/log.h"
#include "server/system/sync.h"

#include <poll.h>

enum { POOL_PATIENCE_SECONDS = 20, SILENCE_SECONDS = 60, DEADLOCK_TRIES = 3 };

struct Database {
    char *url;
    bool for_leases;
    const atomic_bool *away;
    Gate gate;
    pthread_mutex_t lock; /* of `idle` */
    GQueue idle;
};

Database *database_new(const char *url, size_t connections, const atomic_bool *away)
{
    Database *database = g_new(Database, 1);
    *database = (Database){
        .url = g_strdup(url), .away = away, .gate = gate_for(connections), .lock = PTHREAD_MUTEX_INITIALIZER};
    return database;
}

Database *database_for_leases(const Database *database)
{
    Database *leases = database_new(database->url, 1, database->away);
    leases->for_leases = true;
    return leases;
}

void database_free(Database *database)
{
    g_queue_clear_full(&database->idle, (GDestroyNotify)PQfinish);
    g_free(database->url);
    g_free(database);
}

/* libpq quotes pieces of the URL, and in a malformed URL any piece may be the password. */
static char *without_quotations(const char *message)
{
    g_autoptr(GRegex) quotation = g_regex_new("\"[^\"]*\"+[^ ,:\n]*", G_REGEX_RAW, 0, NULL);
    char *text = g_regex_replace_literal(quotation, message, -1, 0, "(hidden)", 0, NULL);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void ignore_notice(void *argument, const char *message)
{
    (void)argument, (void)message;
}

/* The URL may override the time-outs, which notice a vanished server within seconds. */
static const char *const option_names[] = {
    "connect_timeout",  "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
    "application_name", "dbname",           "client_encoding", NULL};
#define OPTION_VALUES(url) ((const char *const[]){"4", "5000", "2", "1", "bsfcd", url, "UTF8", NULL})

PGPing database_ping(const char *url)
{
    return PQpingParams(option_names, OPTION_VALUES(url), true);
}

PGconn *database_connect(const char *url, Fault *fault)
{
    g_autoptr(PGconn) connection = PQconnectdbParams(option_names, OPTION_VALUES(url), true);
    if (PQstatus(connection) != CONNECTION_OK) {
        g_autofree char *reason = without_quotations(PQerrorMessage(connection));
        fault_set(fault, FAULT_UNAVAILABLE, "Cannot connect to the database: %s", reason);
        return NULL;
    }
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PQsetnonblocking(connection, true);
    return g_steal_pointer(&connection);
}

/* Nothing arrives on an idle connection but its end. */
static bool is_valid(PGconn *connection)
{
    struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN};
    return PQstatus(connection) == CONNECTION_OK && PQtransactionStatus(connection) == PQTRANS_IDLE &&
           poll(&socket, 1, 0) == 0;
}

static PGconn *take_idle(Database *database)
{
    LOCKED(&database->lock);
    PGconn *connection = NULL;
    while ((connection = g_queue_pop_head(&database->idle)) && !is_valid(connection))
        PQfinish(connection);
    return connection;
}

static void connect_for(const Database *database, Transaction *transaction)
{
    /* The listener logs the reason; clients are not told where the database is. */
    transaction->connection = database_connect(database->url, &(Fault){0});
    /* A replica that freezes within a transaction must not keep its locks. */
    transaction_script(transaction, "SET jit = off; SET idle_in_transaction_session_timeout = '30s'");
    /* Leases give way to a restore before PostgreSQL, after a second, would end either of the two. */
    if (database->for_leases)
        transaction_script(transaction, "SET synchronous_commit = off; SET lock_timeout = '200ms'");
    else
        transaction_script(transaction, "SELECT set_config('synchronous_commit', 'on', false)"
                                        " WHERE current_setting('synchronous_commit') = 'off'");
}

static bool borrow(Database *database, Transaction *transaction, Fault *fault)
{
    *transaction = (Transaction){.patience_seconds = SILENCE_SECONDS, .away = database->away};
    if (*database->away || !gate_enter(&database->gate, POOL_PATIENCE_SECONDS, NULL))
        return fault_no_database(fault);
    transaction->connection = take_idle(database);
    if (!transaction->connection && !*database->away)
        connect_for(database, transaction);
    if (transaction->connection && transaction->fault.kind == FAULT_NONE)
        return true;
    PQfinish(transaction->connection);
    gate_leave(&database->gate);
    return fault_no_database(fault);
}

/* Passes on the transaction's fault. */
static bool give_back(Database *database, const Transaction *transaction, Fault *fault)
{
    if (is_valid(transaction->connection)) {
        LOCKED(&database->lock);
        g_queue_push_head(&database->idle, transaction->connection);
    } else {
        PQfinish(transaction->connection);
    }
    gate_leave(&database->gate);
    if (fault->kind == FAULT_NONE && transaction->fault.kind != FAULT_NONE)
        *fault = transaction->fault;
    return transaction->fault.kind == FAULT_NONE;
}

static void roll_back(Transaction transaction)
{
    transaction.fault.kind = FAULT_NONE;
    transaction_script(&transaction, "ROLLBACK");
}

bool database_transact(Database *database, void (*work)(Transaction *transaction, void *argument),
                       void *argument, Fault *fault)
{
    Transaction transaction;
    if (!borrow(database, &transaction, fault))
        return false;
    /* Nothing waits for memory while it holds a connection, which those who could free some may need. */
    Budget *budget = budget_switch(NULL);
    int tries = 0;
    do {
        transaction.fault = (Fault){0};
        transaction.deadlocked = false;
        transaction_script(&transaction, "BEGIN ISOLATION LEVEL READ COMMITTED");
        work(&transaction, argument);
        transaction_script(&transaction, "COMMIT");
        if (transaction.fault.kind != FAULT_NONE)
            roll_back(transaction);
    } while (transaction.deadlocked && ++tries < DEADLOCK_TRIES);
    budget_switch(budget);
    return give_back(database, &transaction, fault);
}

PGresult *database_query(Database *database, const char *sql, const SqlValue *values, Fault *fault)
{
    Transaction implicit;
    if (!borrow(database, &implicit, fault))
        return NULL;
    PGresult *result = transaction_query(&implicit, sql, values);
    give_back(database, &implicit, fault);
    return result;
}

bool database_execute(Database *database, const char *sql, const SqlValue *values, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(database, sql, values, fault);
    return result != NULL;
}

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

bool database_migrate(Database *database, Fault *fault)
{
    return database_transact(database, apply_missing, NULL, fault);
}

bool database_answers(Database *database, Fault *fault)
{
    return database_execute(database, "SELECT", NULL, fault);
}
