#include "server/jobs/waiters.h"

#include "base/clock.h"

enum { GLANCE_SECONDS = 1 }; /* at whether the client is still there */

void waiters_wake(Waiters *waiters, const char *id)
{
    LOCKED(&waiters->lock);
    for (size_t i = 0; i < (id ? 1 : ENDING_COUNTS); i++)
        waiters->endings[id ? g_str_hash(id) % ENDING_COUNTS : i]++;
    pthread_cond_broadcast(&waiters->changed);
}

unsigned waiters_mark(Waiters *waiters, const char *id)
{
    return waiters->endings[g_str_hash(id) % ENDING_COUNTS];
}

bool waiters_sleep(Waiters *waiters, const char *id, unsigned *mark, double deadline, const Context *context)
{
    LOCKED(&waiters->lock);
    for (unsigned seen = *mark;
         !waiters->closed && !context_cancelled(context) && clock_seconds() < deadline;) {
        if ((*mark = waiters_mark(waiters, id)) != seen)
            return true;
        wait_until(&waiters->changed, &waiters->lock, fmin(deadline, clock_seconds() + GLANCE_SECONDS));
    }
    return false;
}
