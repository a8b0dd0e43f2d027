/* This replica's share of the queue: one thread claims tasks and renews their leases, and each task runs on
 * a thread of its own. A replica without workers has NULL for its Jobs, which all of these accept. */
#pragma once

#include "server/jobs/attempt.h"

typedef struct Jobs Jobs;

typedef struct {
    size_t active, done, failed;
    double seconds; /* of those that have ended */
} TaskCounts;

Jobs *jobs_start(JobMeans means);
/* Looks at the queue now. */
void jobs_wake(Jobs *jobs);
void jobs_cancel(Jobs *jobs, const char *id);
TaskCounts jobs_count_tasks(Jobs *jobs);
/* Takes no more tasks, gives the running ones a few seconds, and hands back the rest. */
void jobs_stop(Jobs *jobs);
void jobs_free(Jobs *jobs);
