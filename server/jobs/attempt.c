#include "server/jobs/attempt.h"

#include "base/clock.h"
#include "base/memory.h"
#include "server/jobs/task.h"
#include "server/store/disk.h"
#include "server/system/log.h"

#include <math.h>

enum { RETRY_MICROSECONDS = 200000, MEMORY_PATIENCE_SECONDS = 30 };

static const JobType *const job_types[] = {[KIND_MODEL] = &training_job, [KIND_BENCHMARK] = &benchmark_job};

bool job_fits_memory(const Settings *settings, double bytes, Fault *fault)
{
    double mib = bytes / (1 << 20);
    return mib <= (double)settings->job_memory_mib ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "This job would need about %.0f MiB of memory, and the limit is %zu MiB (--job-memory-mib). "
               "Use fewer rows or inputs, smaller parameters or another method.",
               ceil(mib), settings->job_memory_mib);
}

void attempt_stop_if_overdue(Attempt *attempt, const Settings *settings)
{
    const Lease *lease = &attempt->lease;
    /* A task that sums up runs past the limit, so that the parts that were done are not lost. */
    bool only_sums_up = lease->finishes && lease->part > 0;
    if (only_sums_up ||
        lease->job_seconds + clock_seconds() - lease->started_at <= (double)settings->max_job_s)
        return;
    attempt->overdue = true;
    attempt->watch.cancelled = true;
}

static bool compute(Attempt *attempt, const JobMeans *means, TaskResult *result, Fault *fault)
{
    const Lease *lease = &attempt->lease;
    if (lease->tries > MAX_TRIES)
        return fault_set(fault, FAULT_INTERNAL,
                         "The worker died or ran short of memory in each of %d tries. Try fewer rows or "
                         "smaller parameters.",
                         MAX_TRIES);
    attempt_stop_if_overdue(attempt, means->settings);
    if (attempt->overdue || !job_fits_memory(means->settings, lease->bytes, fault) ||
        !memory_expect((size_t)lease->bytes, fault))
        return false;
    g_autoptr(json_t) order = json_loads(lease->order, 0, NULL);
    Task task = {
        .database = means->database,
        .cache = means->cache,
        .id = lease->id,
        .order = order,
        .part = lease->part,
        .context = {.threads = means->threads, .watch = &attempt->watch, .share = 1},
    };
    const JobType *type = job_types[lease->kind];
    bool computed = lease->finishes ? type->finish(&task, result, fault)
                                    : (result->content = type->run_part(&task, fault)) != NULL;
    size_t bytes = bytes_size(result->content) + bytes_size(result->details) +
                   (result->model ? model_bytes(result->model) : 0);
    return budget_held(budget_current(), fault) && computed &&
           disk_has_room(means->settings, means->database, bytes, fault);
}

/* Whether to try a statement again: clears the fault and pauses if the database was only away. */
static bool outage_passes(const Attempt *attempt, Fault *fault)
{
    if (fault->kind != FAULT_UNAVAILABLE || attempt->watch.cancelled)
        return false;
    *fault = (Fault){0};
    g_usleep(RETRY_MICROSECONDS);
    return true;
}

/* The result, or else the error. */
static bool record(Attempt *attempt, Database *database, const TaskResult *result, const char *error,
                   Fault *fault)
{
    const Lease *lease = &attempt->lease;
    while (!store_complete(database, lease, result, error, fault))
        if (!outage_passes(attempt, fault))
            return false;
    if (error)
        log_info("Task %zu of %s failed: %s", lease->part, lease->id, error);
    attempt->done = !error;
    attempt->failed = error;
    attempt->seconds = clock_seconds() - lease->started_at;
    return true;
}

static void give_up(Attempt *attempt, const JobMeans *means, const Budget *budget, const Fault *cause)
{
    const Lease *lease = &attempt->lease;
    bool short_of_memory = cause->kind == FAULT_BUSY && budget->refused && !attempt->watch.cancelled;
    Fault fault = {0};
    if (attempt->overdue) {
        g_autofree char *error =
            g_strdup_printf("The job was stopped at the limit of %zu s (--max-job-s). Use fewer rows or "
                            "repeats, smaller parameters or another method.",
                            means->settings->max_job_s);
        record(attempt, means->database, NULL, error, &fault);
    } else if (short_of_memory && (double)budget->reserved >= lease->bytes) {
        /* It outgrew its estimate, and might do so for ever. Its lease runs out, which counts as a try. */
        log_info("Task %zu of %s ran short of memory", lease->part, lease->id);
    } else if (short_of_memory || cause->kind == FAULT_CANCELLED || cause->kind == FAULT_UNAVAILABLE ||
               attempt->watch.cancelled) {
        while (!store_release(means->database, lease, &fault) && outage_passes(attempt, &fault))
            continue;
    } else {
        record(attempt, means->database, NULL, cause->detail, &fault);
    }
}

void attempt_run(Attempt *attempt, const JobMeans *means)
{
    Budget budget = {.patience_seconds = MEMORY_PATIENCE_SECONDS, .cancelled = &attempt->watch.cancelled};
    TaskResult result = {0};
    Fault fault = {0};
    budget_switch(&budget);
    bool computed = compute(attempt, means, &result, &fault);
    budget_switch(NULL);
    if (!computed || !record(attempt, means->database, &result, NULL, &fault))
        give_up(attempt, means, &budget, &fault);
    json_decref(result.members);
    g_bytes_unref(result.content);
    g_bytes_unref(result.details);
    model_free(result.model);
    budget_settle(&budget, 0);
}
