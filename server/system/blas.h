/* OpenBLAS as the service runs it. */
#pragma once

#include <stddef.h>

/* Leaves to the thread pool what runs in parallel, and lets only so many threads compute in it at once; 0
 * lets all. Each of them maps a buffer of 128 MiB, of which it touches little. That costs nothing unless the
 * address space is limited, but there OpenBLAS spins for ever on a buffer that it cannot get. */
void blas_set_up(size_t max_callers);
