#include "server/jobs/attempt.h"

#include "base/clock.h"
#include "server/jobs/jobs.h"
#include "server/jobs/pool.h"
#include "server/log.h"
#include "server/store/private_postgres.h"
#include "server/sync.h"
#include "server/telemetry.h"

enum { RETRY_MICROSECONDS = 200000 };

static const JobType *const job_types[] = {[KIND_MODEL] = &training_job, [KIND_BENCHMARK] = &benchmark_job};

GBytes *task_part_result(const Task *task, size_t part, Fault *fault)
{
    return store_part_result(task->service->database, task->id, part, fault);
}

static size_t size_of(GBytes *bytes)
{
    return bytes ? g_bytes_get_size(bytes) : 0;
}

static bool compute(Service *service, const Claim *claim, Watch *watch, TaskResult *outcome, Fault *fault)
{
    if (claim->tries > MAX_TRIES)
        return fault_set(fault, FAULT_INTERNAL,
                         "The worker died in each of %d tries, perhaps for lack of memory. Try fewer rows or "
                         "smaller parameters.",
                         MAX_TRIES);
    if (!jobs_can_afford(service->settings, claim->bytes, fault))
        return false;
    g_autoptr(json_t) order = json_loads(claim->order, 0, NULL);
    Task task = {
        .service = service,
        .id = claim->id,
        .order = order,
        .part = claim->part,
        .context = {.threads = pool_threads(service->pool), .watch = watch, .share = 1},
    };
    const JobType *type = job_types[claim->kind];
    bool computed = claim->finishes ? type->finish(&task, outcome, fault)
                                    : (outcome->content = type->run_part(&task, fault)) != NULL;
    return computed && private_postgres_has_room(
                           service->settings, size_of(outcome->content) + size_of(outcome->details), fault);
}

/* Whether to try a statement again: clears the fault and pauses if the database was only away. */
static bool outage_passes(Fault *fault, const Watch *watch)
{
    if (fault->kind != FAULT_UNAVAILABLE || atomic_load(&watch->cancelled))
        return false;
    *fault = (Fault){0};
    g_usleep(RETRY_MICROSECONDS);
    return true;
}

static bool record(Service *service, const Claim *claim, const Watch *watch, const TaskResult *outcome,
                   const char *error, Fault *fault)
{
    while (!store_complete(service->database, claim, outcome, error, fault))
        if (!outage_passes(fault, watch))
            return false;
    return true;
}

static void hand_back(Service *service, const Claim *claim, const Watch *watch)
{
    Fault fault = {0};
    while (!store_release(service->database, claim, &fault) && outage_passes(&fault, watch))
        continue;
}

void attempt_run(Service *service, const Claim *claim, Watch *watch)
{
    double start = clock_seconds();
    TaskResult outcome = {0};
    Fault fault = {0};
    if (compute(service, claim, watch, &outcome, &fault) &&
        record(service, claim, watch, &outcome, NULL, &fault)) {
        telemetry_count_task(service->telemetry, false, clock_seconds() - start);
    } else if (fault.kind == FAULT_CANCELLED || fault.kind == FAULT_UNAVAILABLE ||
               atomic_load(&watch->cancelled)) {
        hand_back(service, claim, watch);
    } else if (record(service, claim, watch, &outcome, fault.detail, &(Fault){0})) {
        log_info("Task %zu of %s failed: %s", claim->part, claim->id, fault.detail);
        telemetry_count_task(service->telemetry, true, clock_seconds() - start);
    }
    json_decref(outcome.members);
    g_bytes_unref(outcome.content);
    g_bytes_unref(outcome.details);
}
