#include "server/system/sync.h"

static const double glance_seconds = 0.2; /* at whether a wait was cancelled */

typedef struct {
    pthread_cond_t turn;
    bool admitted;
} GateWaiter;

Gate gate_for(size_t places)
{
    return (Gate){.lock = PTHREAD_MUTEX_INITIALIZER, .places = places};
}

bool gate_enter(Gate *gate, double patience_seconds, const atomic_bool *cancelled)
{
    LOCKED(&gate->lock);
    if (gate->inside < gate->places) {
        gate->inside++;
        return true;
    }
    GateWaiter waiter = {.turn = PTHREAD_COND_INITIALIZER};
    g_queue_push_tail(&gate->waiting, &waiter);
    double deadline = clock_seconds() + patience_seconds;
    while (!waiter.admitted && clock_seconds() < deadline && !(cancelled && *cancelled))
        wait_until(&waiter.turn, &gate->lock, fmin(deadline, clock_seconds() + glance_seconds));
    if (!waiter.admitted)
        g_queue_remove(&gate->waiting, &waiter);
    return waiter.admitted;
}

void gate_leave(Gate *gate)
{
    LOCKED(&gate->lock);
    GateWaiter *next = g_queue_pop_head(&gate->waiting);
    if (next) {
        next->admitted = true;
        pthread_cond_signal(&next->turn);
    } else {
        gate->inside--;
    }
}

size_t gate_load(Gate *gate)
{
    LOCKED(&gate->lock);
    return gate->inside + gate->waiting.length;
}
