#include "server/system/sync.h"

#include "base/clock.h"

typedef struct {
    pthread_cond_t turn;
    bool admitted;
} GateWaiter;

Gate gate_for(size_t places)
{
    return (Gate){.lock = PTHREAD_MUTEX_INITIALIZER, .vacant = places};
}

bool gate_enter(Gate *gate, double patience_seconds)
{
    LOCKED(&gate->lock);
    if (gate->vacant > 0) {
        gate->vacant--;
        return true;
    }
    GateWaiter waiter = {.turn = PTHREAD_COND_INITIALIZER};
    g_queue_push_tail(&gate->waiting, &waiter);
    double deadline = clock_seconds() + patience_seconds;
    while (!waiter.admitted && wait_until(&waiter.turn, &gate->lock, deadline))
        continue;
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
        gate->vacant++;
    }
}
