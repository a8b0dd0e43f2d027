/* This replica's share of the queue: one thread claims tasks and renews their leases, and each task runs on
 * a thread of its own. A replica without workers has NULL for its Jobs, which all of these accept. */
#pragma once

#include "server/store/cache.h"
#include "server/system/settings.h"

typedef struct Jobs Jobs;

typedef struct {
    size_t active, done, failed;
    double seconds; /* of those that have ended */
} TaskCounts;

/* Refuses a job whose estimated memory is more than this replica has for all of them. */
bool jobs_can_afford(const Settings *settings, double bytes, Fault *fault);

Jobs *jobs_start(const Settings *settings, Database *database, Cache *cache, Threads *threads);
/* Looks at the queue now. */
void jobs_wake(Jobs *jobs);
void jobs_cancel(Jobs *jobs, const char *id);
TaskCounts jobs_count_tasks(Jobs *jobs);
/* Takes no more tasks, gives the running ones a few seconds, and hands back the rest. */
void jobs_stop(Jobs *jobs);
void jobs_free(Jobs *jobs);
