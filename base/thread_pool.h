/* The cores that all work shares. A loop's caller works too, so loops may nest and never wait for a free
 * thread; the pool's own threads join whichever loop has steps left. */
#pragma once

#include "base/context.h"

/* Starts `cores` - 1 threads. NULL without memory, which leaves each loop to its caller. */
Threads *thread_pool_new(size_t cores);
void thread_pool_free(Threads *threads);

/* Makes the calling thread give way to those that somebody is waiting for. */
void thread_lower_priority(void);
