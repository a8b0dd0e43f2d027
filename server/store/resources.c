#include "server/store/resources.h"

const KindNames kind_names[] = {
    [KIND_DATASET] = {"dataset", "data set", "ds", "/v1/datasets"},
    [KIND_MODEL] = {"model", "model", "md", "/v1/models"},
    [KIND_BENCHMARK] = {"benchmark", "benchmark", "bm", "/v1/benchmarks"},
};

/* A page ends early rather than grow past this. */
enum { PAGE_BYTES = 4 << 20 };

enum {
    COLUMN_ID,
    COLUMN_CREATED,
    COLUMN_DOCUMENT,
    COLUMN_STATUS,
    COLUMN_PROGRESS,
    COLUMN_ERROR,
    COLUMN_PLACE,
    COLUMN_MORE
};

/* Those columns, from `resources r` joined with JOB_STATE. */
#define DESCRIPTION                                                                                          \
    "r.id, " SQL_TIME(                                                                                       \
        "r.created_at") ", r.document,"                                                                      \
                        " CASE WHEN r.error IS NOT NULL THEN 'failed' WHEN job.started IS NULL THEN 'ready'" \
                        "      WHEN job.started THEN 'running' ELSE 'queued' END,"                           \
                        " coalesce(job.progress, 1), r.error, r.place"
#define JOB_STATE                                                                                            \
    "LATERAL (SELECT bool_or(attempt > 0) AS started, avg(progress) AS progress FROM tasks WHERE job_id = "  \
    "r.id) job"

char *store_json_text(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII);
}

static bool fault_not_found(Fault *fault, Kind kind, const char *id)
{
    return fault_set(fault, FAULT_NOT_FOUND, "There is no %s %s. GET %s lists those that exist.",
                     kind_names[kind].noun, id_is_valid(id) ? id : "with that id", kind_names[kind].path);
}

SqlValue id_value(const char *id)
{
    return TEXT(id_is_valid(id) ? id : "");
}

static void find_earlier(Transaction *transaction, Insertion *insertion)
{
    const Retry *retry = insertion->retry;
    g_autoptr(PGresult) earlier =
        transaction_query(transaction, "SELECT id, fingerprint = $2 FROM resources WHERE retry_key = $1",
                          VALUES(BYTES(&retry->key, HASH_SIZE), BYTES(&retry->fingerprint, HASH_SIZE)));
    if (PQntuples(earlier) == 0)
        fault_set(&transaction->fault, FAULT_CONFLICT,
                  "What this Idempotency-Key made is being deleted. Try again.");
    else if (!sql_integer(earlier, 0, 1))
        fault_set(
            &transaction->fault, FAULT_UNUSABLE,
            "This Idempotency-Key came with a different request before. Use a new one for each request.");
    else
        g_strlcpy(insertion->id, sql_text(earlier, 0, 0), ID_SIZE);
}

static void record_use(Transaction *transaction, const char *id, const char *dataset)
{
    if (transaction_execute(transaction, "SELECT FROM resources WHERE id = $1 FOR KEY SHARE",
                            VALUES(id_value(dataset))) == 0)
        fault_not_found(&transaction->fault, KIND_DATASET, dataset);
    transaction_execute(transaction, "INSERT INTO uses VALUES ($1, $2) ON CONFLICT DO NOTHING",
                        VALUES(TEXT(id), TEXT(dataset)));
}

static void enqueue(Transaction *transaction, const char *id, const Submission *submission,
                    size_t max_queued_jobs)
{
    g_autofree char *order = store_json_text(submission->order);
    if (transaction_execute(transaction,
                            "INSERT INTO jobs (id, job_order, parts, bytes, seconds)"
                            " SELECT $1, $2, $3, $4, $5 WHERE (SELECT count(*) FROM jobs) < $6",
                            VALUES(TEXT(id), TEXT(order), INTEGER(submission->parts),
                                   REAL(submission->cost.bytes), REAL(submission->cost.seconds),
                                   INTEGER(max_queued_jobs))) == 0)
        fault_set(&transaction->fault, FAULT_BUSY,
                  "The queue is full, with %zu jobs. Try again when some have ended.", max_queued_jobs);
    transaction_execute(transaction, "INSERT INTO tasks (job_id, part) SELECT $1, generate_series(0, $2)",
                        VALUES(TEXT(id), INTEGER(submission->parts)));
}

static void insert(Transaction *transaction, void *argument)
{
    Insertion *insertion = argument;
    const Submission *submission = insertion->submission;
    const Retry *retry = insertion->retry;
    const char *id = insertion->id;
    id_generate(insertion->id, kind_names[submission->kind].id_prefix);
    g_autofree char *document = store_json_text(submission->document);
    size_t inserted = transaction_execute(
        transaction,
        "INSERT INTO resources (id, kind, document, retry_key, fingerprint) VALUES ($1, $2, $3, $4, $5)"
        " ON CONFLICT (retry_key) DO NOTHING",
        VALUES(TEXT(id), TEXT(kind_names[submission->kind].name), TEXT(document),
               BYTES(retry ? &retry->key : NULL, HASH_SIZE),
               BYTES(retry ? &retry->fingerprint : NULL, HASH_SIZE)));
    insertion->repeated = retry && inserted == 0;
    if (insertion->repeated) {
        find_earlier(transaction, insertion);
        return;
    }
    for (size_t i = 0; i < MAX_USES; i++)
        if (submission->uses[i])
            record_use(transaction, id, submission->uses[i]);
    store_write(transaction, id, SLOT_CONTENT, submission->content);
    if (submission->order)
        enqueue(transaction, id, submission, insertion->max_queued_jobs);
}

bool store_insert(Database *database, Insertion *insertion, Fault *fault)
{
    return database_transact(database, insert, insertion, fault);
}

static json_t *document_at(const PGresult *result, int row, Kind kind)
{
    json_t *document = json_pack("{ss}", "id", sql_text(result, row, COLUMN_ID));
    if (kind != KIND_DATASET) {
        json_object_set_new(document, "status", json_string(sql_text(result, row, COLUMN_STATUS)));
        json_object_set_new(document, "progress", json_real(sql_real(result, row, COLUMN_PROGRESS)));
    }
    if (sql_text(result, row, COLUMN_ERROR))
        json_object_set_new(document, "error", json_string(sql_text(result, row, COLUMN_ERROR)));
    json_object_set_new(document, "created_at", json_string(sql_text(result, row, COLUMN_CREATED)));
    json_object_update_missing_new(document, json_loads(sql_text(result, row, COLUMN_DOCUMENT), 0, NULL));
    return document;
}

json_t *store_describe(Database *database, Kind kind, const char *id, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(
        database, "SELECT " DESCRIPTION " FROM resources r, " JOB_STATE " WHERE r.id = $1 AND r.kind = $2",
        VALUES(id_value(id), TEXT(kind_names[kind].name)), fault);
    if (PQntuples(result) > 0)
        return document_at(result, 0, kind);
    fault_not_found(fault, kind, id);
    return NULL;
}

bool document_is_unfinished(const json_t *document)
{
    const char *status = json_string_value(json_object_get(document, "status"));
    return status && (g_str_equal(status, "queued") || g_str_equal(status, "running"));
}

json_t *store_describe_ready(Database *database, Kind kind, const char *id, Fault *fault)
{
    g_autoptr(json_t) document = store_describe(database, kind, id, fault);
    const char *error = json_string_value(json_object_get(document, "error"));
    if (error)
        fault_set(fault, FAULT_CONFLICT, "The %s %s failed: %s", kind_names[kind].noun, id, error);
    else if (document_is_unfinished(document))
        fault_set(fault, FAULT_CONFLICT,
                  "The %s is not ready yet. To wait for it, GET %s/%s with Prefer: wait=60.",
                  kind_names[kind].noun, kind_names[kind].path, id);
    else
        return g_steal_pointer(&document);
    return NULL;
}

json_t *store_list(Database *database, Kind kind, const Page *page, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(
        database,
        "SELECT " DESCRIPTION ", r.more FROM ("
        "  SELECT *, lead(place) OVER newest IS NOT NULL AS more,"
        "         sum(octet_length(document)) OVER newest - octet_length(document) AS bytes_before"
        "  FROM resources WHERE kind = $1 AND place < $2"
        "    AND ($4 IS NULL OR id IN (SELECT resource_id FROM uses WHERE dataset_id = $4))"
        "  WINDOW newest AS (ORDER BY place DESC) ORDER BY place DESC LIMIT $3"
        ") r, " JOB_STATE " WHERE bytes_before < $5 ORDER BY r.place DESC",
        VALUES(TEXT(kind_names[kind].name), INTEGER(page->before), INTEGER(page->limit), TEXT(page->dataset),
               INTEGER(PAGE_BYTES)),
        fault);
    if (!result)
        return NULL;
    json_t *items = json_array(), *next = NULL;
    int last = PQntuples(result) - 1;
    for (int row = 0; row <= last; row++)
        json_array_append_new(items, document_at(result, row, kind));
    if (last >= 0 && sql_integer(result, last, COLUMN_MORE))
        next = json_sprintf("%" G_GINT64_FORMAT, sql_integer(result, last, COLUMN_PLACE));
    return json_pack("{so so?}", "items", items, "next", next);
}

typedef struct {
    Kind kind;
    const char *id;
    bool cascade;
    GStrv deleted;
} Deletion;

static void delete_with_users(Transaction *transaction, void *argument)
{
    Deletion *deletion = argument;
    const SqlValue id = id_value(deletion->id);
    /* The lock keeps new users out. */
    if (transaction_execute(transaction, "SELECT FROM resources WHERE id = $1 AND kind = $2 FOR UPDATE",
                            VALUES(id, TEXT(kind_names[deletion->kind].name))) == 0)
        fault_not_found(&transaction->fault, deletion->kind, deletion->id);
    g_autoptr(PGresult) users =
        transaction_query(transaction, "SELECT resource_id FROM uses WHERE dataset_id = $1", VALUES(id));
    if (PQntuples(users) > 0 && !deletion->cascade)
        fault_set(&transaction->fault, FAULT_CONFLICT,
                  "Models or benchmarks use this data set (%d, such as %s). Delete them first, or add "
                  "?cascade=true.",
                  PQntuples(users), sql_text(users, 0, 0));
    transaction_execute(
        transaction, "DELETE FROM resources WHERE id IN (SELECT resource_id FROM uses WHERE dataset_id = $1)",
        VALUES(id));
    transaction_execute(transaction, "DELETE FROM resources WHERE id = $1", VALUES(id));
    g_strfreev(deletion->deleted);
    deletion->deleted = sql_texts(users);
}

GStrv store_delete(Database *database, Kind kind, const char *id, bool cascade, Fault *fault)
{
    Deletion deletion = {.kind = kind, .id = id, .cascade = cascade};
    if (!database_transact(database, delete_with_users, &deletion, fault))
        g_clear_pointer(&deletion.deleted, g_strfreev);
    return deletion.deleted;
}

GStrv store_missing(Database *database, GStrv ids, Fault *fault)
{
    g_autofree char *list = g_strjoinv(",", ids);
    g_autoptr(PGresult) missing = database_query(database,
                                                 "SELECT wanted FROM unnest(string_to_array($1, ',')) wanted "
                                                 "WHERE NOT EXISTS (SELECT FROM resources WHERE id = wanted)",
                                                 VALUES(TEXT(list)), fault);
    return missing ? sql_texts(missing) : NULL;
}
