/* What long work gets from whoever runs it: a seed, other cores, a way to be stopped and a way to show
 * progress. A zeroed Context is valid: it runs on the caller's thread, unwatched. */
#pragma once

#include "base/fault.h"

#include <stdatomic.h>
#include <stdint.h>

typedef void LoopBody(void *argument, size_t index);

typedef struct Threads {
    /* Runs body(argument, 0 … count - 1) in any order and returns when all are done. Calls may nest. */
    void (*run_loop)(struct Threads *threads, size_t count, LoopBody *body, void *argument);
} Threads;

typedef struct {
    atomic_bool cancelled;
    _Atomic double progress; /* 0 to 1 */
} Watch;

typedef struct {
    uint64_t seed;
    Threads *threads;
    Watch *watch;
    double share; /* of the whole job that this work makes up */
} Context;

/* The context of a part that makes up `share` of this work, with a seed of its own. */
Context context_part(const Context *context, uint64_t stream, double share);
/* Says that a further `share` of this work is done. Any thread may. */
void context_advance(const Context *context, double share);
bool context_cancelled(const Context *context);

/* A step of a loop. It must write only to what belongs to its index. */
typedef bool Step(void *argument, size_t index, Fault *fault);

/* Runs the steps, in parallel where there are threads. After a fault or a cancellation the steps that have
 * not begun are skipped; of several faults, that of the lowest index is reported. */
bool parallel_for(const Context *context, size_t count, Step *step, void *argument, Fault *fault);
/* Returns false, with FAULT_CANCELLED, if the work should stop. */
bool context_proceed(const Context *context, Fault *fault);
