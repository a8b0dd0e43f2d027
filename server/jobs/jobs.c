#include "server/jobs/jobs.h"

#include "base/clock.h"
#include "server/jobs/attempt.h"
#include "server/jobs/pool.h"
#include "server/settings.h"
#include "server/sync.h"

/* Once every worker is busy, a few more tasks may still start, so that no job waits for another to finish:
 * first the opening task of any job, and beyond those only jobs that should be quick. */
enum { PLACES_FOR_NEW_JOBS = 4, PLACES_FOR_QUICK_JOBS = 4 };

static const double renewal_seconds = 0.25, queue_poll_seconds = 1, grace_seconds = 5,
                    last_try_lead_seconds = 2;

typedef struct {
    Jobs *jobs;
    Claim claim;
    Watch watch;
    double started_at;
    pthread_t thread;
    atomic_bool ended;
} Runner;

struct Jobs {
    Service *service;
    Database *leases; /* a connection apart, so that busy requests cannot make a lease expire */
    pthread_t dispatcher;

    pthread_mutex_t lock; /* of all below; only the dispatcher changes `runners`, and reads it freely */
    pthread_cond_t wake;
    GPtrArray *runners;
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
    g_free(runner->claim.order);
    g_free(runner);
}

static void *run_task(void *argument)
{
    Runner *runner = argument;
    pool_lower_priority();
    attempt_run(runner->jobs->service, &runner->claim, &runner->watch);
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

/* False if the database is away. The work goes on. */
static bool renew_leases(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runners->len; i++) {
        Runner *runner = runner_at(jobs, i);
        Fault fault = {0};
        double progress = fmin(atomic_load(&runner->watch.progress), 0.99);
        if (store_renew(jobs->leases, &runner->claim, progress, &fault))
            continue;
        if (fault.kind != FAULT_CANCELLED)
            return false;
        atomic_store(&runner->watch.cancelled, true);
    }
    return true;
}

static bool claim_next(Jobs *jobs, Claim *claim)
{
    const Settings *settings = jobs->service->settings;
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
        const Claim *held = &runner_at(jobs, i)->claim;
        vacancy.bytes -= held->bytes;
        /* Last tries start apart, so that a task that kills its worker at once takes no neighbour with it. */
        if (held->tries == MAX_TRIES &&
            clock_seconds() < runner_at(jobs, i)->started_at + last_try_lead_seconds)
            vacancy.last_tries = false;
        g_string_append_printf(running, "%s,", held->id);
    }
    vacancy.running = running->str;
    Fault fault = {0};
    return store_claim(jobs->leases, &vacancy, claim, &fault);
}

static bool start_next(Jobs *jobs)
{
    Claim claim;
    if (!claim_next(jobs, &claim))
        return false;
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){.jobs = jobs, .claim = claim, .started_at = clock_seconds()};
    if (pthread_create(&runner->thread, NULL, run_task, runner) != 0) {
        store_release(jobs->leases, &claim, &(Fault){0});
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
        if (!id || g_str_equal(runner_at(jobs, i)->claim.id, id))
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
    for (bool renewed = true;;) {
        bool stopping = rest(jobs, jobs->runners->len > 0 ? renew_at : clock_seconds() + queue_poll_seconds);
        reap(jobs);
        if (clock_seconds() >= renew_at) {
            renewed = renew_leases(jobs);
            renew_at = clock_seconds() + renewal_seconds;
        }
        /* Not before renewing, or the replica would take its own expired tasks. */
        while (renewed && !stopping && start_next(jobs))
            continue;
        if (stopping && jobs->runners->len == 0)
            return NULL;
        if (stopping)
            cancel_at = fmin(cancel_at, clock_seconds() + grace_seconds);
        if (clock_seconds() >= cancel_at)
            jobs_cancel(jobs, NULL);
    }
}

Jobs *jobs_start(Service *service, const char *database_url)
{
    Jobs *jobs = g_new(Jobs, 1);
    *jobs = (Jobs){.service = service,
                   .leases = database_new(database_url, 1, COMMIT_LAZILY, &service->database_away),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .wake = PTHREAD_COND_INITIALIZER,
                   .runners = g_ptr_array_new()};
    jobs->dispatcher = thread_start(dispatch, jobs);
    return jobs;
}

size_t jobs_active_tasks(Jobs *jobs)
{
    if (!jobs)
        return 0;
    LOCKED(&jobs->lock);
    return jobs->runners->len;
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
