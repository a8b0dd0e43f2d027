#include "base/context.h"

#include "base/memory.h"
#include "base/random.h"

#include <pthread.h>

Context context_part(const Context *context, uint64_t stream, double share)
{
    Context part = *context;
    part.seed = random_stream(context->seed, stream).state;
    part.share *= share;
    return part;
}

void context_advance(const Context *context, double share)
{
    if (!context->watch)
        return;
    _Atomic double *progress = &context->watch->progress;
    double seen = atomic_load(progress);
    while (!atomic_compare_exchange_weak(progress, &seen, seen + share * context->share))
        continue;
}

bool context_cancelled(const Context *context)
{
    return context->watch && atomic_load(&context->watch->cancelled);
}

bool context_proceed(const Context *context, Fault *fault)
{
    return !context_cancelled(context) || fault_set(fault, FAULT_CANCELLED, "The work was cancelled.");
}

typedef struct {
    const Context *context;
    Step *step;
    void *argument;
    pthread_mutex_t lock; /* of `fault` */
    atomic_size_t failed_at;
    Fault *fault;
    Budget *budget; /* the caller's */
} Loop;

static void run_step(void *argument, size_t index)
{
    Loop *loop = argument;
    if (index > atomic_load(&loop->failed_at))
        return;
    Fault fault;
    fault.kind = FAULT_NONE;
    Budget *own = budget_switch(loop->budget);
    bool done = context_proceed(loop->context, &fault) && loop->step(loop->argument, index, &fault);
    budget_switch(own);
    if (done)
        return;
    pthread_mutex_lock(&loop->lock);
    if (index < atomic_load(&loop->failed_at)) {
        atomic_store(&loop->failed_at, index);
        *loop->fault = fault;
    }
    pthread_mutex_unlock(&loop->lock);
}

bool parallel_for(const Context *context, size_t count, Step *step, void *argument, Fault *fault)
{
    Loop loop = {context, step, argument, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, fault, budget_current()};
    if (context->threads && count > 1) {
        context->threads->run_loop(context->threads, count, run_step, &loop);
    } else {
        for (size_t index = 0; index < count; index++)
            run_step(&loop, index);
    }
    return atomic_load(&loop.failed_at) == SIZE_MAX;
}
