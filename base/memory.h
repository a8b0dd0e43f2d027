/* The process's memory, as one account. Each piece of work has a budget, which reserves from the account as
 * much as the work has needed at once, and waits its turn when the account is short. Arenas, tables, JSON and
 * the writers charge the budget of the thread that they run on. Without a budget, nothing is counted.
 *
 * Large budgets leave an eighth of the account free, so small work passes whatever large work holds. A
 * budget is refused at once if only others that wait could make room, so waits cannot deadlock. */
#pragma once

#include "base/fault.h"

#include <pthread.h>
#include <stdatomic.h>

/* Starts zeroed, but for the members above the gap. */
typedef struct Budget {
    double patience_seconds;
    const atomic_bool *cancelled; /* optional: ends a wait */
    /* Optional: asked before the budget grows to `bytes`. It may wait, and refuse if `refusable`. */
    bool (*admit)(struct Budget *budget, size_t bytes, bool refusable);

    atomic_size_t spent, reserved;
    atomic_size_t refused; /* the size that it could not grow to; from then on it refuses everything */
    pthread_mutex_t growing;
} Budget;

/* `reclaim` is asked to free something when the account is short, and says whether it did. */
void memory_open_account(size_t limit, bool (*reclaim)(void *argument), void *argument);
size_t memory_reserved(void);

/* Makes a budget, or NULL, the calling thread's. Returns the one before. */
Budget *budget_switch(Budget *budget);
Budget *budget_current(void);
/* Grows the reservation to `bytes`. */
bool budget_reserve(Budget *budget, size_t bytes);
/* Sets the reservation, without waiting, to what is still held: 0 at the end. */
void budget_settle(Budget *budget, size_t bytes);
/* False if the budget was refused. What the work made or said is then void, so this replaces its fault. */
bool budget_held(const Budget *budget, Fault *fault);

/* Charges the thread's budget before an allocation. False if that must not be made. */
bool memory_charge(size_t bytes);
/* For an allocation that cannot fail. If the wait is in vain it overdraws, and the budget counts as refused.
 */
void memory_take(size_t bytes);
void memory_refund(size_t bytes);
/* Reserves for charges to come, so that the work waits or is refused before it begins. */
bool memory_expect(size_t bytes, Fault *fault);
