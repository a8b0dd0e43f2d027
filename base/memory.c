#include "base/memory.h"

#include "base/clock.h"

#include <assert.h>

enum {
    /* An eighth of the account is kept for budgets so small that sixteen fit into it. */
    SPARED_PART = 8,
    SMALL_PART = 16 * SPARED_PART,
    /* A reservation grows by this much more than is asked, so that few charges take the account's lock. */
    STEP_BYTES = 128 << 10,
    GLANCE_NS = 100000000, /* at whether the work was cancelled */
};

static struct {
    size_t limit;
    bool (*reclaim)(void *argument);
    void *argument;
    pthread_mutex_t lock; /* of `reserved` */
    pthread_cond_t freed;
    size_t reserved;
    atomic_size_t stalled; /* the part of `reserved` whose budgets are waiting */
} account = {.limit = SIZE_MAX, .lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};

static _Thread_local Budget *current;

void memory_open_account(size_t limit, bool (*reclaim)(void *argument), void *argument)
{
    account.limit = limit;
    account.reclaim = reclaim;
    account.argument = argument;
}

size_t memory_reserved(void)
{
    pthread_mutex_lock(&account.lock);
    size_t reserved = account.reserved;
    pthread_mutex_unlock(&account.lock);
    return reserved;
}

Budget *budget_switch(Budget *budget)
{
    Budget *before = current;
    current = budget;
    return before;
}

Budget *budget_current(void)
{
    return current;
}

static size_t largest_budget(void)
{
    return account.limit - account.limit / SPARED_PART;
}

static bool fits_beside(size_t others, size_t bytes)
{
    size_t limit = bytes <= account.limit / SMALL_PART ? account.limit : largest_budget();
    return others <= limit && bytes <= limit - others;
}

/* Called and returns with the account's lock held. */
static bool await_room(const Budget *budget, size_t bytes)
{
    double deadline = clock_seconds() + budget->patience_seconds;
    while (!fits_beside(account.reserved - budget->reserved, bytes)) {
        if (!fits_beside(account.stalled - budget->reserved, bytes))
            return false;
        pthread_mutex_unlock(&account.lock);
        bool reclaimed = account.reclaim && account.reclaim(account.argument);
        pthread_mutex_lock(&account.lock);
        if (reclaimed)
            continue;
        if (clock_seconds() >= deadline || (budget->cancelled && *budget->cancelled))
            return false;
        struct timespec until = clock_timespec(clock_seconds() + GLANCE_NS / 1e9);
        pthread_cond_clockwait(&account.freed, &account.lock, CLOCK_MONOTONIC, &until);
    }
    return true;
}

static bool grow(Budget *budget, size_t bytes, bool refusable)
{
    size_t held = budget->reserved;
    account.stalled += held;
    bool granted = bytes <= largest_budget() || !refusable;
    granted = granted && (!budget->admit || budget->admit(budget, bytes, refusable));
    pthread_mutex_lock(&account.lock);
    granted = granted && !budget->refused && await_room(budget, bytes);
    account.stalled -= held;
    if (!granted && !budget->refused)
        budget->refused = bytes;
    if (granted || !refusable) {
        budget->reserved = bytes + STEP_BYTES;
        account.reserved += budget->reserved - held;
    }
    pthread_mutex_unlock(&account.lock);
    return granted;
}

static bool reserve(Budget *budget, size_t bytes, bool refusable)
{
    if (refusable && budget->refused)
        return false;
    if (bytes <= budget->reserved)
        return true;
    pthread_mutex_lock(&budget->growing);
    bool granted =
        bytes <= budget->reserved || (!(refusable && budget->refused) && grow(budget, bytes, refusable));
    pthread_mutex_unlock(&budget->growing);
    return granted;
}

bool budget_reserve(Budget *budget, size_t bytes)
{
    return reserve(budget, bytes, true);
}

void budget_settle(Budget *budget, size_t bytes)
{
    budget->spent = bytes;
    if (bytes == budget->reserved)
        return;
    pthread_mutex_lock(&account.lock);
    assert(account.reserved >= budget->reserved);
    account.reserved += bytes - budget->reserved;
    budget->reserved = bytes;
    pthread_cond_broadcast(&account.freed);
    pthread_mutex_unlock(&account.lock);
}

bool budget_held(const Budget *budget, Fault *fault)
{
    if (!budget || !budget->refused)
        return true;
    *fault = (Fault){0};
    if (budget->refused <= largest_budget())
        return fault_set(fault, FAULT_BUSY, "The service is busy with other large work. Try again shortly.");
    return fault_set(fault, FAULT_UNUSABLE,
                     "This needs more than the %zu MiB of memory that one piece of work may have (see "
                     "--memory-mib). Use fewer rows, columns or cells.",
                     largest_budget() >> 20);
}

/* What the budget would hold with `bytes` more. */
static size_t total_with(const Budget *budget, size_t bytes)
{
    size_t total = 0;
    return __builtin_add_overflow(budget->spent, bytes, &total) ? SIZE_MAX : total;
}

bool memory_charge(size_t bytes)
{
    if (!current)
        return true;
    if (!reserve(current, total_with(current, bytes), true))
        return false;
    current->spent += bytes;
    return true;
}

void memory_take(size_t bytes)
{
    if (current)
        reserve(current, atomic_fetch_add(&current->spent, bytes) + bytes, false);
}

void memory_refund(size_t bytes)
{
    /* Work may free what it was never charged for, such as what it was handed. */
    size_t spent = current ? current->spent : 0;
    while (spent > 0 &&
           !atomic_compare_exchange_weak(&current->spent, &spent, spent > bytes ? spent - bytes : 0))
        continue;
}

bool memory_expect(size_t bytes, Fault *fault)
{
    return !current || reserve(current, total_with(current, bytes), true) || budget_held(current, fault);
}
