/* Lets a bounded number of threads in at once, first come first served. */
#pragma once

#include <stdbool.h>

#include "server/sync.h"

typedef struct {
    pthread_mutex_t lock;
    size_t vacant;
    GQueue waiting;
} Gate;

Gate gate_for(size_t places);
/* False if no place came free in time. */
bool gate_enter(Gate *gate, double patience_seconds);
void gate_leave(Gate *gate);
