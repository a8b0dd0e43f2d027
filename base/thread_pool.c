#include "base/thread_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A niceness of 10 leaves a thread a tenth of a contested core; the slice is above Linux's default of 3 ms.
 */
enum { BACKGROUND_NICENESS = 10, BACKGROUND_SLICE_NS = 5000000 };

typedef struct SharedLoop {
    LoopBody *body;
    void *argument;
    size_t count;
    atomic_size_t next;
    size_t helpers; /* pool threads that are inside the loop */
    LIST_ENTRY(SharedLoop) link;
    bool listed;
} SharedLoop;

typedef struct {
    Threads threads; /* first, so that one pointer is the other */
    pthread_mutex_t lock;
    pthread_cond_t loop_opened, helper_left;
    LIST_HEAD(, SharedLoop) open; /* loops that may have steps left, newest first */
    bool stopping;
    size_t size;
    pthread_t thread[];
} ThreadPool;

/* Niceness alone gives other threads their share but not their turn: Linux 6.12 and later let a waking thread
 * in at once only ahead of one with a longer time slice. glibc 2.36 has neither the call nor its struct. */
void thread_lower_priority(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = SCHED_OTHER,
                    .niceness = getpriority(PRIO_PROCESS, (id_t)getpid()) + BACKGROUND_NICENESS,
                    .slice_ns = BACKGROUND_SLICE_NS};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Called and returns with the lock held. */
static void work_through(ThreadPool *pool, SharedLoop *loop)
{
    pthread_mutex_unlock(&pool->lock);
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(loop->argument, index);
    pthread_mutex_lock(&pool->lock);
    if (loop->listed)
        LIST_REMOVE(loop, link);
    loop->listed = false;
}

static void *help(void *argument)
{
    ThreadPool *pool = argument;
    thread_lower_priority();
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        SharedLoop *loop = LIST_FIRST(&pool->open);
        if (!loop) {
            pthread_cond_wait(&pool->loop_opened, &pool->lock);
            continue;
        }
        loop->helpers++;
        work_through(pool, loop);
        if (--loop->helpers == 0)
            pthread_cond_broadcast(&pool->helper_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void run_loop(Threads *threads, size_t count, LoopBody *body, void *argument)
{
    ThreadPool *pool = (ThreadPool *)threads;
    SharedLoop loop = {.body = body, .argument = argument, .count = count, .listed = true};
    pthread_mutex_lock(&pool->lock);
    LIST_INSERT_HEAD(&pool->open, &loop, link);
    pthread_cond_broadcast(&pool->loop_opened);
    work_through(pool, &loop);
    while (loop.helpers > 0)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

Threads *thread_pool_new(size_t cores)
{
    ThreadPool *pool = malloc(sizeof *pool + cores * sizeof *pool->thread);
    if (!pool)
        return NULL;
    *pool = (ThreadPool){
        .threads.run_loop = run_loop,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .loop_opened = PTHREAD_COND_INITIALIZER,
        .helper_left = PTHREAD_COND_INITIALIZER,
    };
    while (pool->size + 1 < cores && pthread_create(&pool->thread[pool->size], NULL, help, pool) == 0)
        pool->size++;
    return &pool->threads;
}

void thread_pool_free(Threads *threads)
{
    ThreadPool *pool = (ThreadPool *)threads;
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->loop_opened);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->size; i++)
        pthread_join(pool->thread[i], NULL);
    free(pool);
}
