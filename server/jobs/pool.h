/* The cores that all work shares. A loop's caller works too, so loops may nest and never wait for a free
 * thread; the pool's own threads join whichever loop has steps left. */
#pragma once

#include "base/context.h"

typedef struct Pool Pool;

/* Starts `cores` - 1 threads. */
Pool *pool_new(size_t cores);
void pool_free(Pool *pool);
Threads *pool_threads(Pool *pool);

/* Makes the calling thread give way to those that answer requests. */
void pool_lower_priority(void);
