/* Small helps for pthreads, which this project uses because ThreadSanitizer cannot see GLib's locks.
 * Times are seconds from `clock_seconds`. */
#pragma once

#include "base/clock.h"

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef pthread_mutex_t *HeldMutex;

static inline void unlock_at_exit(HeldMutex *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the scope. */
#define LOCKED(mutex)                                                                                        \
    __attribute__((cleanup(unlock_at_exit), unused)) HeldMutex G_PASTE(held_, __LINE__) =                    \
        (pthread_mutex_lock(mutex), (mutex))

/* False once the deadline has passed. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    struct timespec until = clock_timespec(fmin(deadline, INT32_MAX));
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

/* For the threads that the service cannot run without. */
static inline pthread_t thread_start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, argument);
    if (error != 0)
        g_error("Cannot start a thread: %s", g_strerror(error));
    return thread;
}

/* Lets a bounded number of threads in at once, first come first served. */
typedef struct {
    pthread_mutex_t lock;
    size_t places, inside;
    GQueue waiting;
} Gate;

Gate gate_for(size_t places);
/* False if no place came free in time, or before `cancelled`, which may be NULL, was set. */
bool gate_enter(Gate *gate, double patience_seconds, const atomic_bool *cancelled);
void gate_leave(Gate *gate);
/* The threads that are inside or waiting. */
size_t gate_load(Gate *gate);
