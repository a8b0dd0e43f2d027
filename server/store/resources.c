#include "server/store/resources.h"

#include "base/memory.h"

const KindNames kind_names[] = {
    [KIND_DATASET] = {"dataset", "data set", "ds", "/v1/datasets"},
    [KIND_MODEL] = {"model", "model", "md", "/v1/models"},
    [KIND_BENCHMARK] = {"benchmark", "benchmark", "bm", "/v1/benchmarks"},
};

/* A page ends early rather than grow past this. */
enum { PAGE_BYTES = 4 << 20 };
/* As many ids as a fault's text has room for. */
enum { MAX_NAMED_USERS = 30 };
/* A document is held as the database's text, as a tree and as a reply. A curve's tree is the largest. */
enum { DOCUMENT_BYTES_PER_BYTE = 14 };
/* What every connection can hold at once, while it waits for memory. */
enum { SMALL_RESULT_BYTES = 128 << 10 };

enum {
    COLUMN_ID,
    COLUMN_CREATED,
    COLUMN_DOCUMENT,
    COLUMN_STATUS,
    COLUMN_PROGRESS,
    COLUMN_ERROR,
    COLUMN_PLACE,
    COLUMN_REVISION,
    COLUMN_SUPERSEDED_BY,
    COLUMN_MORE
};
#define CREATED_AT SQL_TIME("r.created_at")
/* Those columns, from `resources r` joined with JOB_STATE. */
#define DESCRIPTION                                                                                          \
    "r.id, " CREATED_AT ", r.document,"                                                                      \
    " CASE WHEN r.error IS NOT NULL THEN 'failed' WHEN job.started IS NULL THEN 'ready'"                     \
    "      WHEN job.started THEN 'running' ELSE 'queued' END,"                                               \
    " coalesce(job.progress, 1), r.error, r.place, r.revision,"                                              \
    " (SELECT id FROM resources WHERE supersedes = r.id ORDER BY place DESC LIMIT 1)"
#define JOB_STATE                                                                                            \
    "LATERAL (SELECT bool_or(attempt > 0) AS started, avg(progress) AS progress"                             \
    " FROM tasks WHERE job_id = r.id) job"

const char *document_text(const json_t *document, const char *member)
{
    return json_string_value(json_object_get(document, member));
}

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

/* Without case, and with one spelling of each accented letter. */
static char *folded(const char *text)
{
    g_autofree char *lower = g_utf8_casefold(text, -1);
    return g_utf8_normalize(lower, -1, G_NORMALIZE_ALL_COMPOSE);
}

static char *keywords_of(const json_t *document)
{
    g_autoptr(GString) lines = g_string_new(document_text(document, "name"));
    const json_t *tags = json_object_get(document, "tags");
    for (size_t i = 0; i < json_array_size(tags); i++)
        g_string_append_printf(lines, "\n%s", json_string_value(json_array_get(tags, i)));
    return folded(lines->str);
}

#define FIND_RETRY "SELECT id, fingerprint = $2 FROM resources WHERE retry_key = $1"
#define RETRY_VALUES(retry) VALUES(BYTES(&(retry)->key, HASH_SIZE), BYTES(&(retry)->fingerprint, HASH_SIZE))

static bool read_retry(const PGresult *earlier, char id[ID_SIZE], Fault *fault)
{
    if (PQntuples(earlier) == 0)
        return false;
    g_strlcpy(id, sql_text(earlier, 0, 0), ID_SIZE);
    return sql_integer(earlier, 0, 1) ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "This Idempotency-Key came with a different request before. Use a new one for each request.");
}

bool store_find_retry(Database *database, const Retry *retry, char id[ID_SIZE], Fault *fault)
{
    g_autoptr(PGresult) earlier = database_query(database, FIND_RETRY, RETRY_VALUES(retry), fault);
    return read_retry(earlier, id, fault);
}

/* Keeps it from being deleted until the transaction ends. */
static void hold_dataset(Transaction *transaction, const char *dataset)
{
    if (transaction_execute(transaction, "SELECT FROM resources WHERE id = $1 FOR KEY SHARE",
                            VALUES(id_value(dataset))) == 0)
        fault_not_found(&transaction->fault, KIND_DATASET, dataset);
}

static void record_use(Transaction *transaction, const char *id, const char *dataset)
{
    hold_dataset(transaction, dataset);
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
    g_autofree char *keywords = keywords_of(submission->document);
    if (submission->supersedes)
        hold_dataset(transaction, submission->supersedes);
    size_t inserted = transaction_execute(
        transaction,
        "INSERT INTO resources (id, kind, document, retry_key, fingerprint, keywords, supersedes, revision)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7,"
        "   1 + coalesce((SELECT revision FROM resources WHERE id = $7), 0))"
        " ON CONFLICT (retry_key) DO NOTHING",
        VALUES(TEXT(id), TEXT(kind_names[submission->kind].name), TEXT(document),
               BYTES(retry ? &retry->key : NULL, HASH_SIZE),
               BYTES(retry ? &retry->fingerprint : NULL, HASH_SIZE), BYTES(keywords, strlen(keywords)),
               TEXT(submission->supersedes)));
    insertion->repeated = retry && inserted == 0;
    if (insertion->repeated) {
        g_autoptr(PGresult) earlier = transaction_query(transaction, FIND_RETRY, RETRY_VALUES(retry));
        if (!read_retry(earlier, insertion->id, &transaction->fault))
            fault_set(&transaction->fault, FAULT_CONFLICT,
                      "What this Idempotency-Key made is being deleted. Try again.");
        return;
    }
    for (size_t i = 0; i < MAX_USES; i++)
        if (submission->uses[i])
            record_use(transaction, id, submission->uses[i]);
    store_write(transaction, id, SLOT_CONTENT, submission->content);
    store_write(transaction, id, SLOT_DETAILS, submission->details);
    if (submission->order)
        enqueue(transaction, id, submission, insertion->max_queued_jobs);
}

bool store_insert(Database *database, Insertion *insertion, Fault *fault)
{
    return database_transact(database, insert, insertion, fault);
}

typedef struct {
    Kind kind;
    const char *id;
    json_t *labels;
} Relabelling;

static void relabel(Transaction *transaction, void *argument)
{
    const Relabelling *change = argument;
    g_autoptr(PGresult) stored = transaction_query(
        transaction, "SELECT document FROM resources WHERE id = $1 AND kind = $2 FOR NO KEY UPDATE",
        VALUES(id_value(change->id), TEXT(kind_names[change->kind].name)));
    if (PQntuples(stored) == 0) {
        fault_not_found(&transaction->fault, change->kind, change->id);
        return;
    }
    g_autoptr(json_t) document = json_loads(sql_text(stored, 0, 0), 0, NULL);
    json_object_update(document, change->labels);
    g_autofree char *text = store_json_text(document), *keywords = keywords_of(document);
    transaction_execute(transaction, "UPDATE resources SET document = $2, keywords = $3 WHERE id = $1",
                        VALUES(TEXT(change->id), TEXT(text), BYTES(keywords, strlen(keywords))));
}

bool store_relabel(Database *database, Kind kind, const char *id, json_t *labels, Fault *fault)
{
    return database_transact(database, relabel, &(Relabelling){kind, id, labels}, fault);
}

static void index_labels(Transaction *transaction, void *unused)
{
    (void)unused;
    for (Kind kind = 0; kind < COUNT_OF(kind_names); kind++) {
        g_autoptr(PGresult) ids = transaction_query(
            transaction,
            "SELECT id FROM resources WHERE kind = $1 AND keywords IS NULL ORDER BY place FOR NO KEY UPDATE",
            VALUES(TEXT(kind_names[kind].name)));
        for (int row = 0; row < PQntuples(ids); row++)
            relabel(transaction, &(Relabelling){kind, sql_text(ids, row, 0), NULL});
    }
}

bool store_index_labels(Database *database, Fault *fault)
{
    return database_transact(database, index_labels, NULL, fault);
}

static json_t *document_at(const PGresult *result, int row, Kind kind)
{
    json_t *document = json_pack("{ss}", "id", sql_text(result, row, COLUMN_ID));
    if (kind == KIND_DATASET) {
        json_object_set_new(document, "revision", json_integer(sql_integer(result, row, COLUMN_REVISION)));
        json_object_set_new(document, "superseded_by",
                            json_text_or_null(sql_text(result, row, COLUMN_SUPERSEDED_BY)));
    } else {
        json_object_set_new(document, "status", json_string(sql_text(result, row, COLUMN_STATUS)));
        json_object_set_new(document, "progress", json_real(sql_real(result, row, COLUMN_PROGRESS)));
    }
    if (sql_text(result, row, COLUMN_ERROR))
        json_object_set_new(document, "error", json_string(sql_text(result, row, COLUMN_ERROR)));
    json_object_set_new(document, "created_at", json_string(sql_text(result, row, COLUMN_CREATED)));
    json_object_update_missing_new(document, json_loads(sql_text(result, row, COLUMN_DOCUMENT), 0, NULL));
    json_object_update_missing_new(document, json_pack("{s[]}", "tags"));
    return document;
}

/* Reserves the memory for parsing the result, since that cannot stop half way. A large result is fetched a
 * second time, so that nothing is held during the wait. */
static PGresult *query_documents(Database *database, const char *sql, const SqlValue *values, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(database, sql, values, fault);
    if (!result || !budget_current())
        return g_steal_pointer(&result);
    size_t size = PQresultMemorySize(result);
    if (size > SMALL_RESULT_BYTES)
        g_clear_pointer(&result, PQclear);
    if (!memory_expect(size * DOCUMENT_BYTES_PER_BYTE, fault))
        return NULL;
    return result ? g_steal_pointer(&result) : database_query(database, sql, values, fault);
}

json_t *store_describe(Database *database, Kind kind, const char *id, Fault *fault)
{
    g_autoptr(PGresult) result = query_documents(
        database, "SELECT " DESCRIPTION " FROM resources r, " JOB_STATE " WHERE r.id = $1 AND r.kind = $2",
        VALUES(id_value(id), TEXT(kind_names[kind].name)), fault);
    if (PQntuples(result) > 0)
        return document_at(result, 0, kind);
    fault_not_found(fault, kind, id);
    return NULL;
}

bool document_is_unfinished(const json_t *document)
{
    const char *status = document_text(document, "status");
    return status && (g_str_equal(status, "queued") || g_str_equal(status, "running"));
}

json_t *store_describe_ready(Database *database, Kind kind, const char *id, Fault *fault)
{
    g_autoptr(json_t) document = store_describe(database, kind, id, fault);
    const char *error = document_text(document, "error");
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
    g_autofree char *text = page->text ? folded(page->text) : NULL;
    g_autoptr(PGresult) result = query_documents(
        database,
        "SELECT " DESCRIPTION ", r.more FROM ("
        "  SELECT *, lead(place) OVER newest IS NOT NULL AS more,"
        "         sum(octet_length(document)) OVER newest - octet_length(document) AS bytes_before"
        "  FROM resources listed WHERE kind = $1 AND place < $2"
        "    AND ($4 IS NULL OR supersedes = $4"
        "      OR id IN (SELECT resource_id FROM uses WHERE dataset_id = $4))"
        "    AND ($6 IS NULL OR position($6 IN keywords) > 0)"
        "    AND ($7 = 0 OR NOT EXISTS (SELECT FROM resources WHERE supersedes = listed.id))"
        "    AND ($8::text IS NULL OR id IN (WITH RECURSIVE history AS ("
        "      SELECT id, supersedes FROM resources WHERE id = $8"
        "      UNION SELECT next.id, next.supersedes FROM resources next, history"
        "      WHERE next.supersedes = history.id OR next.id = history.supersedes"
        "    ) SELECT id FROM history))"
        "  WINDOW newest AS (ORDER BY place DESC) ORDER BY place DESC LIMIT $3"
        ") r, " JOB_STATE " WHERE bytes_before < $5 ORDER BY r.place DESC",
        VALUES(TEXT(kind_names[kind].name), INTEGER(page->before), INTEGER(page->limit), TEXT(page->dataset),
               INTEGER(PAGE_BYTES), BYTES(text, text ? strlen(text) : 0), INTEGER(page->latest),
               TEXT(page->history)),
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
    json_t **users;
} Deletion;

static json_t *users_of(Transaction *transaction, SqlValue dataset)
{
    /* The members are cut from the text, since parsing every document could take minutes. They stand
     * before any member that a user names. */
    g_autoptr(PGresult) result = transaction_query(
        transaction,
        "SELECT id, kind, substring(document FROM '\"name\":(null|\"(?:[^\"\\\\]|\\\\.)*\")'),"
        "  substring(document FROM '\"dataset\":\"(\\w+)')"
        " FROM uses JOIN resources ON id = resource_id WHERE dataset_id = $1 ORDER BY place",
        VALUES(dataset));
    json_t *users = json_array();
    for (int row = 0; row < PQntuples(result); row++)
        json_array_append_new(users, json_pack("{ss ss so? ss?}", "id", sql_text(result, row, 0), "kind",
                                               sql_text(result, row, 1), "name",
                                               json_loads(sql_text(result, row, 2), JSON_DECODE_ANY, NULL),
                                               "dataset", sql_text(result, row, 3)));
    return users;
}

static void refuse_deletion(const Deletion *deletion, Fault *fault)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    size_t count = json_array_size(*deletion->users), foreign = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *user = json_array_get(*deletion->users, i);
        foreign += g_strcmp0(document_text(user, "dataset"), deletion->id) != 0;
        if (i < MAX_NAMED_USERS)
            g_string_append_printf(ids, "%s%s", i > 0 ? ", " : "", document_text(user, "id"));
    }
    if (count > MAX_NAMED_USERS)
        g_string_append_printf(ids, " and %zu more", count - MAX_NAMED_USERS);
    if (foreign > 0)
        g_string_append_printf(ids, ". Among them, %zu of other data sets, tested on this one", foreign);
    fault_set(fault, FAULT_CONFLICT,
              "Models or benchmarks use this data set: %s. Delete them first, or add ?cascade=true to delete "
              "all that \"used_by\" lists.",
              ids->str);
}

static void delete_with_users(Transaction *transaction, void *argument)
{
    Deletion *deletion = argument;
    const SqlValue id = id_value(deletion->id);
    /* The lock keeps new users out. */
    if (transaction_execute(transaction, "SELECT FROM resources WHERE id = $1 AND kind = $2 FOR UPDATE",
                            VALUES(id, TEXT(kind_names[deletion->kind].name))) == 0)
        fault_not_found(&transaction->fault, deletion->kind, deletion->id);
    json_decref(*deletion->users);
    *deletion->users = users_of(transaction, id);
    if (json_array_size(*deletion->users) > 0 && !deletion->cascade)
        refuse_deletion(deletion, &transaction->fault);
    transaction_execute(
        transaction, "DELETE FROM resources WHERE id IN (SELECT resource_id FROM uses WHERE dataset_id = $1)",
        VALUES(id));
    transaction_execute(transaction,
                        "UPDATE resources SET supersedes = (SELECT supersedes FROM resources WHERE id = $1)"
                        " WHERE supersedes = $1",
                        VALUES(id));
    transaction_execute(transaction, "DELETE FROM resources WHERE id = $1", VALUES(id));
}

bool store_delete(Database *database, Kind kind, const char *id, bool cascade, json_t **users, Fault *fault)
{
    return database_transact(database, delete_with_users, &(Deletion){kind, id, cascade, users}, fault);
}
