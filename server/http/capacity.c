#include "server/http/capacity.h"

enum {
    /* With the workers, more would exceed the 128 callers that Debian's OpenBLAS has room for. */
    MAX_PLACES = 16,
    /* What a default map or an upload of some thousand rows stays below. */
    LARGE_BYTES = 16 << 20,
    /* Memory that cannot be refused may overdraw the account by a table of the largest size for each bulk
     * place, so a small account has few of them. */
    MIB_PER_BULK_PLACE = 512,
    /* Less than a connection's own buffers is not worth a refusal. */
    FREE_BYTES = 64 << 10,
    PATIENCE_SECONDS = 30, /* half of what proxies commonly wait for an answer */
    /* In this time a client on a local network reads the largest answer. One that takes longer is slow. */
    READING_SECONDS = 5,
    GLANCE_MICROSECONDS = 10000,
    NEGLIGIBLE_PART = 16, /* of a quota */
};

Capacity capacity_for(const Settings *settings)
{
    size_t bytes = settings->memory_mib << 20, places = CLAMP(2 * settings->cores, 4, MAX_PLACES);
    return (Capacity){
        .lanes = {[LANE_QUICK] = gate_for(MAX_PLACES),
                  [LANE_BULK] = gate_for(CLAMP(settings->memory_mib / MIB_PER_BULK_PLACE, 2, places))},
        .bodies.limit = bytes / 4,
        .queued.limit = bytes / 8,
        .replies.limit = bytes / 4,
        .max_seconds = (double)settings->max_request_s,
    };
}

/* The first may be larger than the whole quota, and must not shut out all others. */
static size_t counted(const Quota *quota, size_t bytes)
{
    return MIN(bytes, quota->limit / 2);
}

bool quota_raise(Quota *quota, size_t *held, size_t bytes)
{
    size_t others = atomic_fetch_add(&quota->used, counted(quota, bytes) - *held) - *held;
    *held = counted(quota, bytes);
    size_t left = others < quota->limit ? quota->limit - others : 0;
    return bytes <= FREE_BYTES || others <= quota->limit / NEGLIGIBLE_PART ||
           counted(quota, bytes) <= left / 2;
}

bool quota_await(Quota *quota, size_t *held, size_t bytes)
{
    double deadline = clock_seconds() + PATIENCE_SECONDS;
    while (!quota_raise(quota, held, bytes)) {
        quota_release(quota, held);
        g_usleep(GLANCE_MICROSECONDS);
        if (clock_seconds() > fmin(deadline, quota->granted_at + READING_SECONDS))
            return false;
    }
    if (bytes > quota->limit / NEGLIGIBLE_PART)
        quota->granted_at = clock_seconds();
    return true;
}

void quota_release(Quota *quota, size_t *held)
{
    quota->used -= *held;
    *held = 0;
}

static void leave_lane(Turn *turn)
{
    if (turn->lane != LANE_NONE)
        gate_leave(&turn->capacity->lanes[turn->lane]);
    turn->lane = LANE_NONE;
    client_limit_work(turn->client, INFINITY);
}

static bool change_lane(Turn *turn, Lane lane, bool refusable)
{
    Capacity *capacity = turn->capacity;
    if (lane <= turn->lane)
        return true;
    size_t queued = 0;
    bool may_queue = quota_raise(&capacity->queued, &queued, turn->budget.reserved);
    /* What cannot be refused waits even without room in the queue, but in its old place: those are few. */
    if (may_queue)
        leave_lane(turn);
    double patience = !refusable ? INFINITY : may_queue ? PATIENCE_SECONDS : 0;
    if (gate_enter(&capacity->lanes[lane], patience, refusable ? turn->budget.cancelled : NULL)) {
        leave_lane(turn);
        turn->lane = lane;
        client_limit_work(turn->client, capacity->max_seconds);
    }
    quota_release(&capacity->queued, &queued);
    /* A client that left during the wait needs no answer. */
    return turn->lane == lane && !(refusable && *turn->budget.cancelled);
}

static bool admit_growth(Budget *budget, size_t bytes, bool refusable)
{
    return bytes <= LARGE_BYTES || change_lane((Turn *)budget, LANE_BULK, refusable);
}

Turn turn_for(Capacity *capacity, Client *client)
{
    return (Turn){.budget = {.patience_seconds = PATIENCE_SECONDS,
                             .cancelled = &client_watch(client)->cancelled,
                             .admit = admit_growth},
                  .capacity = capacity,
                  .client = client};
}

bool turn_enter(Turn *turn, Lane lane, Fault *fault)
{
    budget_switch(&turn->budget);
    return change_lane(turn, lane, true) ||
           fault_set(fault, FAULT_BUSY, "The service is busy with other requests. Try again shortly.");
}

void turn_leave(Turn *turn, size_t kept_bytes)
{
    leave_lane(turn);
    budget_switch(NULL);
    budget_settle(&turn->budget, kept_bytes);
}
