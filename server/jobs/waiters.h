/* Requests that wait for a job to end. They hold no database connection meanwhile. */
#pragma once

#include "base/context.h"
#include "server/system/sync.h"

typedef struct Waiters Waiters;

typedef struct {
    Waiters *waiters;
    const char *id;
    pthread_cond_t wake;
    bool woken;
    GList link;
} Waiter;

Waiters *waiters_new(void);
void waiters_free(Waiters *waiters);
/* Wakes those that wait for this job; for NULL, all. */
void waiters_wake(Waiters *waiters, const char *id);
/* Ends all waits, now and to come. */
void waiters_close(Waiters *waiters);

/* Join before looking at the job, or its end could be missed. */
void waiter_join(Waiter *waiter, Waiters *waiters, const char *id);
/* Whether to go on waiting if the job turns out not to have ended. */
bool waiter_sleep(Waiter *waiter, double deadline, const Context *context);
void waiter_leave(Waiter *waiter);
