#include "server/store/tasks.h"

#include "base/clock.h"

/* Where a statement's first three values are HELD(lease). */
#define IS_HELD "job_id = $1 AND part = $2 AND attempt = $3 AND NOT done"
#define HELD(lease) TEXT((lease)->id), INTEGER((lease)->part), INTEGER((lease)->attempt)

bool store_claim(Database *database, const Vacancy *vacancy, Lease *lease, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(
        database,
        "WITH next AS MATERIALIZED ("
        "  SELECT job.id, task.part FROM ("
        "    SELECT id, parts FROM jobs"
        "    WHERE (bytes <= $1 OR bytes > $8) AND seconds <= $2 AND NOT ($4 = 1 AND strpos($3, id) > 0)"
        "      AND (seconds <= $9 OR place < ALL ("
        "        SELECT place FROM jobs large WHERE bytes > $1 AND bytes <= $8"
        "          AND NOT EXISTS (SELECT FROM tasks WHERE job_id = large.id AND lease_until > now())))"
        "    ORDER BY strpos($3, id) > 0, place"
        "  ) job, LATERAL ("
        "    SELECT part FROM tasks"
        "    WHERE job_id = job.id AND NOT done AND lease_until < now() AND ($5 = 1 OR tries <> $6 - 1)"
        "      AND strpos($3, job_id || ':' || part || ',') = 0"
        "      AND (part < job.parts OR NOT EXISTS ("
        "        SELECT FROM tasks WHERE job_id = job.id AND part < job.parts AND NOT done))"
        "    ORDER BY part LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED"
        "  ) task LIMIT 1)"
        " UPDATE tasks SET attempt = attempt + 1, tries = tries + 1,"
        "   lease_until = now() + $7 * interval '1 s'"
        " FROM next JOIN jobs USING (id) JOIN resources USING (id)"
        " WHERE job_id = next.id AND tasks.part = next.part"
        " RETURNING job_id, kind, tasks.part, tasks.part = parts, attempt, tries, bytes, job_order,"
        " (SELECT sum(spent) FROM tasks other WHERE other.job_id = jobs.id)",
        VALUES(REAL(vacancy->bytes), REAL(vacancy->seconds), TEXT(vacancy->running),
               INTEGER(vacancy->new_jobs_only), INTEGER(vacancy->last_tries), INTEGER(MAX_TRIES),
               REAL(LEASE_SECONDS), REAL(vacancy->all_bytes), REAL(QUICK_SECONDS)),
        fault);
    if (PQntuples(result) == 0)
        return false;
    *lease = (Lease){
        .kind =
            g_str_equal(sql_text(result, 0, 1), kind_names[KIND_MODEL].name) ? KIND_MODEL : KIND_BENCHMARK,
        .part = (size_t)sql_integer(result, 0, 2),
        .finishes = sql_integer(result, 0, 3),
        .attempt = sql_integer(result, 0, 4),
        .tries = sql_integer(result, 0, 5),
        .bytes = sql_real(result, 0, 6),
        .job_seconds = sql_real(result, 0, 8),
        .started_at = clock_seconds(),
        .order = g_strdup(sql_text(result, 0, 7)),
    };
    g_strlcpy(lease->id, sql_text(result, 0, 0), sizeof lease->id);
    return true;
}

static bool fault_lost(Fault *fault)
{
    return fault_set(fault, FAULT_CANCELLED, "The task was deleted, or another worker took it over.");
}

bool store_renew(Database *database, const Lease *lease, double progress, Fault *fault)
{
    /* A task that is being completed or deleted is locked; waiting for that would delay the other leases. */
    g_autoptr(PGresult) result = database_query(
        database,
        "WITH renewal AS ("
        "  UPDATE tasks SET progress = greatest(progress, $4), lease_until = now() + $5 * interval '1 s'"
        "  WHERE (job_id, part) = (SELECT job_id, part FROM tasks WHERE " IS_HELD
        " FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT FROM tasks WHERE " IS_HELD,
        VALUES(HELD(lease), REAL(progress), REAL(LEASE_SECONDS)), fault);
    return PQntuples(result) > 0 || fault_lost(fault);
}

bool store_release(Database *database, const Lease *lease, Fault *fault)
{
    /* The try is given back even if another worker has the task by now: this one did not die of it. */
    return database_execute(database,
                            "UPDATE tasks SET tries = greatest(tries - 1, 0),"
                            "  lease_until = CASE WHEN attempt = $3 THEN '-infinity' ELSE lease_until END"
                            " WHERE job_id = $1 AND part = $2",
                            VALUES(HELD(lease)), fault);
}

typedef struct {
    const Lease *lease;
    const TaskResult *result;
    const char *error;
} Completion;

static void finish_job(Transaction *transaction, const Completion *completion, const char *stored_document)
{
    const char *id = completion->lease->id;
    g_autoptr(json_t) document = json_loads(stored_document, 0, NULL);
    json_object_update(document, completion->result->members);
    g_autofree char *text = store_json_text(document);
    store_write(transaction, id, SLOT_CONTENT, completion->result->content);
    store_write_model(transaction, id, SLOT_CONTENT, completion->result->model);
    store_write(transaction, id, SLOT_DETAILS, completion->result->details);
    transaction_execute(transaction,
                        "WITH job AS (DELETE FROM jobs WHERE id = $1),"
                        "     parts AS (DELETE FROM chunks WHERE resource_id = $1 AND slot >= $4)"
                        " UPDATE resources SET document = $2, error = $3 WHERE id = $1",
                        VALUES(TEXT(id), TEXT(text), TEXT(completion->error), INTEGER(SLOT_FIRST_PART)));
}

static void complete(Transaction *transaction, void *argument)
{
    const Completion *completion = argument;
    const Lease *lease = completion->lease;
    /* The resource is locked before its task, in the order that a deletion takes them. */
    g_autoptr(PGresult) resource =
        transaction_query(transaction,
                          lease->finishes ? "SELECT document FROM resources WHERE id = $1 FOR NO KEY UPDATE"
                                          : "SELECT FROM resources WHERE id = $1 FOR KEY SHARE",
                          VALUES(TEXT(lease->id)));
    if (transaction_execute(
            transaction, "UPDATE tasks SET done = true, progress = 1, error = $4, spent = $5 WHERE " IS_HELD,
            VALUES(HELD(lease), TEXT(completion->error), REAL(clock_seconds() - lease->started_at))) == 0)
        fault_lost(&transaction->fault);
    else if (lease->finishes)
        finish_job(transaction, completion, sql_text(resource, 0, 0));
    else
        store_write(transaction, lease->id, SLOT_FIRST_PART + lease->part, completion->result->content);
}

bool store_complete(Database *database, const Lease *lease, const TaskResult *result, const char *error,
                    Fault *fault)
{
    g_autofree char *valid_error = error ? g_utf8_make_valid(error, -1) : NULL;
    Completion completion = {lease, error ? &(TaskResult){0} : result, valid_error};
    return database_transact(database, complete, &completion, fault);
}

GBytes *store_part_result(Database *database, const char *id, size_t part, Fault *fault)
{
    Fault reading = {0};
    GBytes *result = store_read(database, id, SLOT_FIRST_PART + part, &reading);
    if (result)
        return result;
    g_autoptr(PGresult) failure = database_query(
        database, "SELECT error FROM tasks WHERE job_id = $1 AND part = $2 AND error IS NOT NULL",
        VALUES(TEXT(id), INTEGER(part)), fault);
    if (PQntuples(failure) > 0)
        fault_set(fault, FAULT_UNUSABLE, "%s", sql_text(failure, 0, 0));
    fault_set(fault, reading.kind, "%s", reading.detail);
    return NULL;
}

bool store_count_jobs(Database *database, JobCounts *counts, Fault *fault)
{
    g_autoptr(PGresult) result = database_query(
        database,
        "SELECT (SELECT count(*) FROM jobs), (SELECT count(DISTINCT job_id) FROM tasks WHERE attempt > 0)",
        NULL, fault);
    if (!result)
        return false;
    counts->running = (size_t)sql_integer(result, 0, 1);
    counts->queued = (size_t)sql_integer(result, 0, 0) - counts->running;
    return true;
}
