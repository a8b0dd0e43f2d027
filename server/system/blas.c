#include "server/system/blas.h"

#include "base/memory.h"
#include "server/system/sync.h"

#include <cblas.h>
#include <dlfcn.h>
#include <stdatomic.h>

/* OpenBLAS has no setting for this, but it gets every buffer through these two, which the program's own
 * definitions come before. Another library never calls them. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

static void *(*allocate)(int position);
static void (*release)(void *buffer);
static Gate callers;
static atomic_bool limited;
static _Thread_local size_t buffers; /* that the thread holds within the gate */

static void find_originals(void)
{
    allocate = dlsym(RTLD_NEXT, "blas_memory_alloc");
    release = dlsym(RTLD_NEXT, "blas_memory_free");
}

void *blas_memory_alloc(int position)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_originals);
    /* OpenBLAS's own threads, which have no budget, take a buffer when they start and keep it. */
    if (limited && budget_current() && buffers++ == 0)
        gate_enter(&callers, INFINITY, NULL);
    return allocate(position);
}

void blas_memory_free(void *buffer)
{
    release(buffer);
    if (buffers > 0 && --buffers == 0)
        gate_leave(&callers);
}

void blas_set_up(size_t max_callers)
{
    openblas_set_num_threads(1);
    callers = gate_for(max_callers);
    limited = max_callers > 0;
}
