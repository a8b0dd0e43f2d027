#include "server/jobs/jobs.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "server/jobs/task.h"
#include "server/store/disk.h"
#include "server/system/log.h"
#include "server/system/sync.h"

/* Once every worker is busy, a few more tasks may still start, so that no job waits for another to finish:
 * first the opening task of any job, and beyond those only jobs that should be quick. */
enum { PLACES_FOR_NEW_JOBS = 4, PLACES_FOR_QUICK_JOBS = 4 };

static const double renewal_seconds = 0.25, queue_poll_seconds = 1, grace_seconds = 5,
                    last_try_lead_seconds = 2;

typedef struct {
    Jobs *jobs;
    Lease lease;
    Watch watch;
    atomic_bool overdue;
    pthread_t thread;
    atomic_bool ended;
} Runner;

struct Jobs {
    const Settings *settings;
    Database *database;
    Cache *cache;
    Threads *threads;
    Database *leases; /* a connection apart, so that busy requests cannot make a lease expire */
    pthread_t dispatcher;

    pthread_mutex_t lock; /* of all below; only the dispatcher changes `runners`, and reads it freely */
    pthread_cond_t wake;
    GPtrArray *runners;
    TaskCounts counts;
    bool woken, stopping;
};

bool jobs_can_afford(const Settings *settings, double bytes, Fault *fault)
{
    double mib = bytes / (1 << 20);
    return mib <= (double)settings->job_memory_mib ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "This job would need about %.0f MiB of memory, and the limit is %zu MiB (--job-memory-mib). "
               "Use fewer rows or inputs, smaller parameters or another method.",
               ceil(mib), settings->job_memory_mib);
}

void jobs_wake(Jobs *jobs)
{
    if (!jobs)
        return;
    LOCKED(&jobs->lock);
    jobs->woken = true;
    pthread_cond_signal(&jobs->wake);
}

static Runner *runner_at(const Jobs *jobs, size_t index)
{
    return g_ptr_array_index(jobs->runners, index);
}

static void runner_free(Runner *runner)
{
    g_free(runner->lease.order);
    g_free(runner);
}

enum { RETRY_MICROSECONDS = 200000, MEMORY_PATIENCE_SECONDS = 30 };

static const JobType *const job_types[] = {[KIND_MODEL] = &training_job, [KIND_BENCHMARK] = &benchmark_job};

static bool check_time(const Jobs *jobs, double seconds, Fault *fault)
{
    return seconds <= (double)jobs->settings->max_job_s ||
           fault_set(fault, FAULT_UNUSABLE,
                     "The job was stopped at the limit of %zu s (--max-job-s). Use fewer rows or repeats, "
                     "smaller parameters or another method.",
                     jobs->settings->max_job_s);
}

/* Such a task runs past the limit on time, so that the parts that were done are not lost. */
static bool only_sums_up(const Lease *lease)
{
    return lease->finishes && lease->part > 0;
}

static double job_seconds(const Lease *lease)
{
    return lease->job_seconds + clock_seconds() - lease->started_at;
}

static bool compute(Jobs *jobs, const Lease *lease, Watch *watch, TaskResult *outcome, Fault *fault)
{
    if (lease->tries > MAX_TRIES)
        return fault_set(fault, FAULT_INTERNAL,
                         "The worker died or ran short of memory in each of %d tries. Try fewer rows or "
                         "smaller parameters.",
                         MAX_TRIES);
    if (!jobs_can_afford(jobs->settings, lease->bytes, fault) ||
        !memory_expect((size_t)lease->bytes, fault) ||
        (!only_sums_up(lease) && !check_time(jobs, lease->job_seconds, fault)))
        return false;
    g_autoptr(json_t) order = json_loads(lease->order, 0, NULL);
    Task task = {
        .database = jobs->database,
        .cache = jobs->cache,
        .id = lease->id,
        .order = order,
        .part = lease->part,
        .context = {.threads = jobs->threads, .watch = watch, .share = 1},
    };
    const JobType *type = job_types[lease->kind];
    bool computed = lease->finishes ? type->finish(&task, outcome, fault)
                                    : (outcome->content = type->run_part(&task, fault)) != NULL;
    return budget_held(budget_current(), fault) && computed &&
           disk_has_room(jobs->settings, jobs->database,
                         bytes_size(outcome->content) + bytes_size(outcome->details) +
                             (outcome->model ? model_bytes(outcome->model) : 0),
                         fault);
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

static bool record(Jobs *jobs, const Lease *lease, const Watch *watch, const TaskResult *outcome,
                   const char *error, Fault *fault)
{
    while (!store_complete(jobs->database, lease, outcome, error, fault))
        if (!outage_passes(fault, watch))
            return false;
    return true;
}

static void hand_back(Jobs *jobs, const Lease *lease, const Watch *watch)
{
    Fault fault = {0};
    while (!store_release(jobs->database, lease, &fault) && outage_passes(&fault, watch))
        continue;
}

static void count_task(Jobs *jobs, size_t *count, double start)
{
    LOCKED(&jobs->lock);
    (*count)++;
    jobs->counts.seconds += clock_seconds() - start;
}

static void record_failure(Jobs *jobs, const Lease *lease, const Watch *watch, const Fault *fault)
{
    if (!record(jobs, lease, watch, NULL, fault->detail, &(Fault){0}))
        return;
    log_info("Task %zu of %s failed: %s", lease->part, lease->id, fault->detail);
    count_task(jobs, &jobs->counts.failed, lease->started_at);
}

/* Runs a task, and records its result or hands it back. It waits out an absent database, unless it is
 * cancelled. */
static void attempt_run(Runner *runner)
{
    Jobs *jobs = runner->jobs;
    const Lease *lease = &runner->lease;
    Watch *watch = &runner->watch;
    Budget budget = {.patience_seconds = MEMORY_PATIENCE_SECONDS, .cancelled = &watch->cancelled};
    TaskResult outcome = {0};
    Fault fault = {0};
    budget_switch(&budget);
    bool computed = compute(jobs, lease, watch, &outcome, &fault);
    budget_switch(NULL);
    bool short_of_memory = fault.kind == FAULT_BUSY && budget.refused && !watch->cancelled;
    if (computed && record(jobs, lease, watch, &outcome, NULL, &fault)) {
        count_task(jobs, &jobs->counts.done, lease->started_at);
    } else if (runner->overdue) {
        fault = (Fault){0};
        check_time(jobs, INFINITY, &fault);
        record_failure(jobs, lease, watch, &fault);
    } else if (short_of_memory && (double)budget.reserved >= lease->bytes) {
        /* It outgrew its estimate, and might do so for ever. Its lease runs out, which counts as a try. */
        log_info("Task %zu of %s ran short of memory", lease->part, lease->id);
    } else if (short_of_memory || fault.kind == FAULT_CANCELLED || fault.kind == FAULT_UNAVAILABLE ||
               watch->cancelled) {
        hand_back(jobs, lease, watch);
    } else {
        record_failure(jobs, lease, watch, &fault);
    }
    json_decref(outcome.members);
    g_bytes_unref(outcome.content);
    g_bytes_unref(outcome.details);
    model_free(outcome.model);
    budget_settle(&budget, 0);
}

static void *run_task(void *argument)
{
    Runner *runner = argument;
    thread_lower_priority();
    attempt_run(runner);
    atomic_store(&runner->ended, true);
    jobs_wake(runner->jobs);
    return NULL;
}

static void reap(Jobs *jobs)
{
    for (size_t i = jobs->runners->len; i-- > 0;) {
        Runner *runner = runner_at(jobs, i);
        if (!atomic_load(&runner->ended))
            continue;
        pthread_join(runner->thread, NULL);
        LOCKED(&jobs->lock);
        runner_free(g_ptr_array_remove_index(jobs->runners, i));
    }
}

static void stop_overdue(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runners->len; i++) {
        Runner *runner = runner_at(jobs, i);
        if (!only_sums_up(&runner->lease) &&
            job_seconds(&runner->lease) > (double)jobs->settings->max_job_s) {
            runner->overdue = true;
            runner->watch.cancelled = true;
        }
    }
}

/* While the database is away, the work goes on. */
static void renew_leases(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runners->len; i++) {
        Runner *runner = runner_at(jobs, i);
        Fault fault = {0};
        double progress = fmin(atomic_load(&runner->watch.progress), 0.99);
        if (store_renew(jobs->leases, &runner->lease, progress, &fault))
            continue;
        if (fault.kind != FAULT_CANCELLED)
            return;
        atomic_store(&runner->watch.cancelled, true);
    }
}

static bool claim_next(Jobs *jobs, Lease *lease)
{
    const Settings *settings = jobs->settings;
    size_t active = jobs->runners->len;
    if (active >= settings->workers + PLACES_FOR_NEW_JOBS + PLACES_FOR_QUICK_JOBS)
        return false;
    Vacancy vacancy = {
        .bytes = (double)(settings->job_memory_mib << 20),
        .all_bytes = (double)(settings->job_memory_mib << 20),
        .seconds = active < settings->workers + PLACES_FOR_NEW_JOBS ? INFINITY : QUICK_SECONDS,
        .new_jobs_only = active >= settings->workers,
        .last_tries = true,
    };
    g_autoptr(GString) running = g_string_new(NULL);
    for (size_t i = 0; i < active; i++) {
        const Lease *held = &runner_at(jobs, i)->lease;
        vacancy.bytes -= held->bytes;
        /* Last tries start apart, so that a task that kills its worker at once takes no neighbour with it. */
        if (held->tries == MAX_TRIES && clock_seconds() < held->started_at + last_try_lead_seconds)
            vacancy.last_tries = false;
        g_string_append_printf(running, "%s:%zu,", held->id, held->part);
    }
    vacancy.running = running->str;
    Fault fault = {0};
    return store_claim(jobs->leases, &vacancy, lease, &fault);
}

static bool start_next(Jobs *jobs)
{
    Lease lease;
    if (!claim_next(jobs, &lease))
        return false;
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){.jobs = jobs, .lease = lease};
    if (pthread_create(&runner->thread, NULL, run_task, runner) != 0) {
        store_release(jobs->leases, &lease, &(Fault){0});
        runner_free(runner);
        return false;
    }
    LOCKED(&jobs->lock);
    g_ptr_array_add(jobs->runners, runner);
    return true;
}

void jobs_cancel(Jobs *jobs, const char *id)
{
    if (!jobs)
        return;
    LOCKED(&jobs->lock);
    for (size_t i = 0; i < jobs->runners->len; i++)
        if (!id || g_str_equal(runner_at(jobs, i)->lease.id, id))
            atomic_store(&runner_at(jobs, i)->watch.cancelled, true);
}

/* Returns whether the service is stopping. */
static bool rest(Jobs *jobs, double until)
{
    LOCKED(&jobs->lock);
    while (!jobs->woken && wait_until(&jobs->wake, &jobs->lock, until))
        continue;
    jobs->woken = false;
    return jobs->stopping;
}

static void *dispatch(void *argument)
{
    Jobs *jobs = argument;
    double renew_at = 0, cancel_at = INFINITY;
    for (;;) {
        bool stopping = rest(jobs, jobs->runners->len > 0 ? renew_at : clock_seconds() + queue_poll_seconds);
        reap(jobs);
        stop_overdue(jobs);
        if (clock_seconds() >= renew_at) {
            renew_leases(jobs);
            renew_at = clock_seconds() + renewal_seconds;
        }
        while (!stopping && start_next(jobs))
            continue;
        if (stopping && jobs->runners->len == 0)
            return NULL;
        if (stopping)
            cancel_at = fmin(cancel_at, clock_seconds() + grace_seconds);
        if (clock_seconds() >= cancel_at)
            jobs_cancel(jobs, NULL);
    }
}

Jobs *jobs_start(const Settings *settings, Database *database, Cache *cache, Threads *threads)
{
    Jobs *jobs = g_new(Jobs, 1);
    *jobs = (Jobs){.settings = settings,
                   .database = database,
                   .cache = cache,
                   .threads = threads,
                   .leases = database_for_leases(database),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .wake = PTHREAD_COND_INITIALIZER,
                   .runners = g_ptr_array_new()};
    jobs->dispatcher = thread_start(dispatch, jobs);
    return jobs;
}

TaskCounts jobs_count_tasks(Jobs *jobs)
{
    if (!jobs)
        return (TaskCounts){0};
    LOCKED(&jobs->lock);
    jobs->counts.active = jobs->runners->len;
    return jobs->counts;
}

void jobs_stop(Jobs *jobs)
{
    if (!jobs)
        return;
    pthread_mutex_lock(&jobs->lock);
    jobs->stopping = true;
    pthread_mutex_unlock(&jobs->lock);
    jobs_wake(jobs);
    pthread_join(jobs->dispatcher, NULL);
}

void jobs_free(Jobs *jobs)
{
    if (!jobs)
        return;
    database_free(jobs->leases);
    g_ptr_array_unref(jobs->runners);
    g_free(jobs);
}
