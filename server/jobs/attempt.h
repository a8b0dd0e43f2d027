/* One attempt at a task: it computes within the limits on jobs, and then records its result or its failure,
 * or hands the task back. */
#pragma once

#include "server/store/cache.h"
#include "server/store/tasks.h"
#include "server/system/settings.h"

/* What a replica's tasks work with. */
typedef struct {
    const Settings *settings;
    Database *database;
    Cache *cache;
    Threads *threads;
} JobMeans;

/* Starts zeroed, but for the lease. */
typedef struct {
    Lease lease;
    Watch watch;
    atomic_bool overdue;
    bool done, failed; /* what it recorded, if anything */
    double seconds;    /* that it took, if it did */
} Attempt;

/* Refuses a job whose estimated memory is more than this replica has for all of them. */
bool job_fits_memory(const Settings *settings, double bytes, Fault *fault);

/* It waits out an absent database, unless it is cancelled. */
void attempt_run(Attempt *attempt, const JobMeans *means);
/* From another thread: cancels it if its job has used up its time. */
void attempt_stop_if_overdue(Attempt *attempt, const Settings *settings);
