/* What requests share: places in which to compute, and memory.
 *
 * A request starts in its route's lane, and moves to the bulk lane once it turns out to be large. So small
 * ones never queue behind large ones, and few large ones run at once. */
#pragma once

#include "base/memory.h"
#include "server/http/clients.h"
#include "server/system/settings.h"
#include "server/system/sync.h"

typedef enum { LANE_NONE, LANE_QUICK, LANE_BULK, LANE_COUNT } Lane;

/* A cap on memory that lies idle for as long as clients please. */
typedef struct {
    size_t limit;
    atomic_size_t used;
    _Atomic double granted_at; /* when `quota_await` last granted a large share */
} Quota;

typedef struct {
    Gate lanes[LANE_COUNT];
    Quota bodies, queued, replies;
    double max_seconds; /* of computing, for one request */
} Capacity;

Capacity capacity_for(const Settings *settings);

/* Raises `*held` to `bytes`, unless that is more than half of what the others leave: so there is always room
 * for something smaller. Nearly alone, it may have any size. Release it either way. */
bool quota_raise(Quota *quota, size_t *held, size_t bytes);
/* The same, but waits for room while the latest large holder may still be a quick client. */
bool quota_await(Quota *quota, size_t *held, size_t bytes);
void quota_release(Quota *quota, size_t *held);

/* One request's use of the capacity. */
typedef struct {
    Budget budget; /* first, so that one pointer is the other */
    Capacity *capacity;
    Client *client;
    Lane lane; /* in which it holds a place */
} Turn;

Turn turn_for(Capacity *capacity, Client *client);
/* Waits for a place in a lane, unless it has one there or in a later lane. From then on the thread's memory
 * is charged to the turn, and its time runs. */
bool turn_enter(Turn *turn, Lane lane, Fault *fault);
/* Gives up the place, and all memory but `kept_bytes`. */
void turn_leave(Turn *turn, size_t kept_bytes);
