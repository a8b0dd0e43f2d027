/* Requests that wait for a job to end. They hold no database connection meanwhile. */
#pragma once

#include "base/context.h"
#include "server/system/sync.h"

/* Jobs share a count by their ids' hashes. With this many, few requests look at their job in vain. */
enum { ENDING_COUNTS = 1024 };

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint endings[ENDING_COUNTS];
    atomic_bool closed; /* ends all waits, now and to come */
} Waiters;

/* Wakes those that wait for this job; for NULL, all. */
void waiters_wake(Waiters *waiters, const char *id);
/* Read it before looking at the job, or its end could be missed. */
unsigned waiters_mark(Waiters *waiters, const char *id);
/* Sleeps until the job may have ended since the mark, which it renews. Returns whether to go on waiting if
 * it turns out not to have. */
bool waiters_sleep(Waiters *waiters, const char *id, unsigned *mark, double deadline, const Context *context);
