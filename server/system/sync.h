/* Small helps for pthreads, which this project uses because ThreadSanitizer cannot see GLib's locks.
 * Times are seconds from `clock_seconds`. */
#pragma once

#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t *mutex;
} Hold;

static inline Hold hold_begin(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return (Hold){mutex};
}

static inline void hold_end(const Hold *hold)
{
    pthread_mutex_unlock(hold->mutex);
}

/* Holds the mutex until the end of the scope. */
#define LOCKED(mutex)                                                                                        \
    __attribute__((cleanup(hold_end), unused)) Hold G_PASTE(hold_, __LINE__) = hold_begin(mutex)

static inline struct timespec clock_timespec(double time)
{
    return (struct timespec){.tv_sec = (time_t)time, .tv_nsec = (long)((time - floor(time)) * 1e9)};
}

/* False once the deadline has passed. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    struct timespec until = clock_timespec(deadline);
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
    size_t vacant;
    GQueue waiting;
} Gate;

Gate gate_for(size_t places);
/* False if no place came free in time. */
bool gate_enter(Gate *gate, double patience_seconds);
void gate_leave(Gate *gate);
