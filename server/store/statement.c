#include "server/store/statement.h"

#include "server/system/log.h"

#include <poll.h>

enum { MAX_VALUES = 12, GLANCE_MS = 100 };

bool fault_no_database(Fault *fault)
{
    return fault_set(fault, FAULT_UNAVAILABLE, "The database is not available. Try again shortly.");
}

/* By SQLSTATE: 08 and 57 are a server that is going away, 25006 one that has become a standby, and 55P03
 * one whose tables are locked. */
static void explain(Transaction *transaction, const PGresult *result)
{
    Fault *fault = &transaction->fault;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!state || g_str_has_prefix(state, "08") || g_str_has_prefix(state, "57") ||
        g_str_equal(state, "25006") || g_str_equal(state, "55P03")) {
        fault_no_database(fault);
    } else if (g_str_equal(state, "53100")) {
        fault_set(fault, FAULT_NO_SPACE,
                  "The database's disk is full. Delete data sets or models, or add space.");
    } else if (g_str_has_prefix(state, "40")) {
        transaction->deadlocked = true;
        fault_set(fault, FAULT_BUSY, "Other requests are changing the same data. Try again.");
    } else {
        log_error("PostgreSQL: %s (%s)", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), state);
        fault_set(fault, FAULT_INTERNAL, "The database refused a statement (SQLSTATE %s); see the log.",
                  state);
    }
}

/* Sends and receives until PQgetResult would not block. Silence is counted in glances, not on the clock: a
 * server that was paused together with this process has not had its chance to answer. */
static bool await_result(const Transaction *transaction)
{
    PGconn *connection = transaction->connection;
    double silent_seconds = 0;
    for (int unsent; (unsent = PQflush(connection)) != 0 || PQisBusy(connection);) {
        struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN | (unsent ? POLLOUT : 0)};
        if (unsent < 0)
            return false;
        silent_seconds = poll(&socket, 1, GLANCE_MS) > 0 ? 0 : silent_seconds + GLANCE_MS / 1e3;
        bool given_up = silent_seconds > transaction->patience_seconds ||
                        (silent_seconds > 0 && transaction->away && *transaction->away);
        if (given_up || !PQconsumeInput(connection))
            return false;
    }
    return true;
}

/* The last result of what was just sent, or NULL and a fault. */
static PGresult *receive(Transaction *transaction, bool sent)
{
    g_autoptr(PGresult) last = NULL;
    while (sent && await_result(transaction)) {
        PGresult *next = PQgetResult(transaction->connection);
        if (!next && (PQresultStatus(last) == PGRES_TUPLES_OK || PQresultStatus(last) == PGRES_COMMAND_OK))
            return g_steal_pointer(&last);
        if (!next)
            break;
        PQclear(last);
        last = next;
    }
    explain(transaction, last);
    return NULL;
}

PGresult *transaction_query(Transaction *transaction, const char *sql, const SqlValue *values)
{
    static const Oid oid_of[] = {[SQL_TEXT] = 25, [SQL_BYTES] = 17, [SQL_INTEGER] = 20, [SQL_REAL] = 701};
    if (transaction->fault.kind != FAULT_NONE)
        return NULL;
    Oid types[MAX_VALUES];
    const char *starts[MAX_VALUES];
    int sizes[MAX_VALUES], binary[MAX_VALUES], count = 0;
    int64_t big_endian[MAX_VALUES];
    for (; values && values[count].type != SQL_END; count++) {
        const SqlValue *value = &values[count];
        bool is_number = value->type == SQL_INTEGER || value->type == SQL_REAL;
        types[count] = oid_of[value->type];
        big_endian[count] = GINT64_TO_BE(value->integer);
        starts[count] = is_number ? (const void *)&big_endian[count] : value->bytes;
        sizes[count] = (int)(is_number ? sizeof *big_endian : value->size);
        binary[count] = value->type != SQL_TEXT;
    }
    return receive(transaction, PQsendQueryParams(transaction->connection, sql, count, types, starts, sizes,
                                                  binary, true));
}

size_t transaction_execute(Transaction *transaction, const char *sql, const SqlValue *values)
{
    g_autoptr(PGresult) result = transaction_query(transaction, sql, values);
    return result ? g_ascii_strtoull(PQcmdTuples(result), NULL, 10) : 0;
}

void transaction_script(Transaction *transaction, const char *sql)
{
    if (transaction->fault.kind == FAULT_NONE)
        PQclear(receive(transaction, PQsendQuery(transaction->connection, sql)));
}

const char *sql_text(const PGresult *result, int row, int column)
{
    return PQgetisnull(result, row, column) ? NULL : PQgetvalue(result, row, column);
}

int64_t sql_integer(const PGresult *result, int row, int column)
{
    const char *bytes = PQgetvalue(result, row, column);
    uint64_t bits = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (int i = 0; i < PQgetlength(result, row, column); i++)
        bits = bits << 8 | (uint8_t)bytes[i];
    return (int64_t)bits;
}

double sql_real(const PGresult *result, int row, int column)
{
    return INTEGER(sql_integer(result, row, column)).real;
}
