#include "server/jobs/waiters.h"

#include "base/clock.h"

enum { GLANCE_SECONDS = 1 }; /* at whether the client is still there */

struct Waiters {
    pthread_mutex_t lock;
    GQueue all;
    bool closed;
};

Waiters *waiters_new(void)
{
    Waiters *waiters = g_new(Waiters, 1);
    *waiters = (Waiters){.lock = PTHREAD_MUTEX_INITIALIZER};
    return waiters;
}

void waiters_free(Waiters *waiters)
{
    g_free(waiters);
}

void waiters_wake(Waiters *waiters, const char *id)
{
    LOCKED(&waiters->lock);
    for (GList *link = waiters->all.head; link; link = link->next) {
        Waiter *waiter = link->data;
        if (!id || g_str_equal(id, waiter->id)) {
            waiter->woken = true;
            pthread_cond_signal(&waiter->wake);
        }
    }
}

void waiters_close(Waiters *waiters)
{
    pthread_mutex_lock(&waiters->lock);
    waiters->closed = true;
    pthread_mutex_unlock(&waiters->lock);
    waiters_wake(waiters, NULL);
}

void waiter_join(Waiter *waiter, Waiters *waiters, const char *id)
{
    *waiter = (Waiter){.waiters = waiters, .id = id, .wake = PTHREAD_COND_INITIALIZER, .link.data = waiter};
    LOCKED(&waiters->lock);
    g_queue_push_tail_link(&waiters->all, &waiter->link);
}

bool waiter_sleep(Waiter *waiter, double deadline, const Context *context)
{
    Waiters *waiters = waiter->waiters;
    LOCKED(&waiters->lock);
    while (!waiters->closed && !context_cancelled(context) && clock_seconds() < deadline) {
        if (waiter->woken) {
            waiter->woken = false;
            return true;
        }
        wait_until(&waiter->wake, &waiters->lock, fmin(deadline, clock_seconds() + GLANCE_SECONDS));
    }
    return false;
}

void waiter_leave(Waiter *waiter)
{
    LOCKED(&waiter->waiters->lock);
    g_queue_unlink(&waiter->waiters->all, &waiter->link);
}
