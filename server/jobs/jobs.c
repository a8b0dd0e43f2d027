#include "server/jobs/jobs.h"

#include "base/thread_pool.h"
#include "server/system/sync.h"

/* Once every worker is busy, a few more tasks may still start, so that no job waits for another to finish:
 * first the opening task of any job, and beyond those only jobs that should be quick. */
enum { PLACES_FOR_NEW_JOBS = 4, PLACES_FOR_QUICK_JOBS = 4 };

static const double renewal_seconds = 0.25, queue_poll_seconds = 1, grace_seconds = 5,
                    last_try_lead_seconds = 2;

typedef struct {
    Jobs *jobs;
    Attempt attempt;
    pthread_t thread;
    atomic_bool ended;
} Runner;

struct Jobs {
    JobMeans means;
    Database *leases; /* a connection apart, so that busy requests cannot make a lease expire */
    pthread_t dispatcher;

    pthread_mutex_t lock; /* of all below; only the dispatcher changes `runners`, and reads it freely */
    pthread_cond_t wake;
    GPtrArray *runners;
    TaskCounts counts;
    bool woken, stopping;
};

void jobs_wake(Jobs *jobs)
{
    if (!jobs)
        return;
    LOCKED(&jobs->lock);
    jobs->woken = true;
    pthread_cond_signal(&jobs->wake);
}

static Attempt *attempt_at(const Jobs *jobs, size_t index)
{
    return &((Runner *)jobs->runners->pdata[index])->attempt;
}

static void runner_free(Runner *runner)
{
    g_free(runner->attempt.lease.order);
    g_free(runner);
}

static void *run_task(void *argument)
{
    Runner *runner = argument;
    thread_lower_priority();
    attempt_run(&runner->attempt, &runner->jobs->means);
    atomic_store(&runner->ended, true);
    jobs_wake(runner->jobs);
    return NULL;
}

static void reap(Jobs *jobs)
{
    for (size_t i = jobs->runners->len; i-- > 0;) {
        Runner *runner = jobs->runners->pdata[i];
        if (!atomic_load(&runner->ended))
            continue;
        pthread_join(runner->thread, NULL);
        LOCKED(&jobs->lock);
        jobs->counts.done += runner->attempt.done;
        jobs->counts.failed += runner->attempt.failed;
        jobs->counts.seconds += runner->attempt.seconds;
        runner_free(g_ptr_array_remove_index(jobs->runners, i));
    }
}

/* While the database is away, the work goes on. */
static void renew_leases(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runners->len; i++) {
        Attempt *attempt = attempt_at(jobs, i);
        Fault fault = {0};
        double progress = fmin(atomic_load(&attempt->watch.progress), 0.99);
        if (store_renew(jobs->leases, &attempt->lease, progress, &fault))
            continue;
        if (fault.kind != FAULT_CANCELLED)
            return;
        atomic_store(&attempt->watch.cancelled, true);
    }
}

static bool claim_next(Jobs *jobs, Lease *lease)
{
    const Settings *settings = jobs->means.settings;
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
        const Lease *held = &attempt_at(jobs, i)->lease;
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
    *runner = (Runner){.jobs = jobs, .attempt.lease = lease};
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
        if (!id || g_str_equal(attempt_at(jobs, i)->lease.id, id))
            atomic_store(&attempt_at(jobs, i)->watch.cancelled, true);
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
        for (size_t i = 0; i < jobs->runners->len; i++)
            attempt_stop_if_overdue(attempt_at(jobs, i), jobs->means.settings);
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

Jobs *jobs_start(JobMeans means)
{
    Jobs *jobs = g_new(Jobs, 1);
    *jobs = (Jobs){.means = means,
                   .leases = database_for_leases(means.database),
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
