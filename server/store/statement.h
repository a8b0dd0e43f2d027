/* Statements and their results, on one connection. Values travel apart from the SQL, so users' text stays
 * text. Nothing here blocks for ever: a server that is frozen, not dead, keeps its connections open. */
#pragma once

#include "base/fault.h"

#include <glib.h>
#include <libpq-fe.h>
#include <stdatomic.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef enum { SQL_END, SQL_TEXT, SQL_BYTES, SQL_INTEGER, SQL_REAL } SqlType;

typedef struct {
    SqlType type;
    const void *bytes; /* of text or bytes; NULL is SQL's null */
    size_t size;
    union {
        int64_t integer;
        double real;
    };
} SqlValue;

#define TEXT(text) ((SqlValue){.type = SQL_TEXT, .bytes = (text)})
#define BYTES(start, count) ((SqlValue){.type = SQL_BYTES, .bytes = (start), .size = (count)})
#define INTEGER(number) ((SqlValue){.type = SQL_INTEGER, .integer = (int64_t)(number)})
#define REAL(number) ((SqlValue){.type = SQL_REAL, .real = (number)})
/* The values of $1, $2, …; NULL stands for none. */
#define VALUES(...) ((const SqlValue[]){__VA_ARGS__, {.type = SQL_END}})

typedef struct {
    PGconn *connection;
    double patience_seconds; /* with a server that says nothing */
    const atomic_bool *away; /* optional: ends any wait */
    Fault fault;             /* once it is set, further statements are skipped */
    bool deadlocked;         /* the fault would pass if the transaction ran again */
} Transaction;

bool fault_no_database(Fault *fault);

PGresult *transaction_query(Transaction *transaction, const char *sql, const SqlValue *values);
/* The number of rows that the statement found or changed; 0 after a fault. */
size_t transaction_execute(Transaction *transaction, const char *sql, const SqlValue *values);
/* Several statements, without values. */
void transaction_script(Transaction *transaction, const char *sql);

/* Results are binary: these read text (NULL for null), any integer or boolean, and float8. */
const char *sql_text(const PGresult *result, int row, int column);
int64_t sql_integer(const PGresult *result, int row, int column);
double sql_real(const PGresult *result, int row, int column);

/* A timestamp column as RFC 3339 text. */
#define SQL_TIME(column) "to_char(" column " AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS.MS\"Z\"')"
