/* The account of memory: who waits, who is refused, and that nothing is left over. */
#include "base/arena.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/unit/unit.h"

enum { MIB = 1 << 20, LIMIT = 80 * MIB, THREADS = 8, ROUNDS = 300 };

static FaultKind refusal_of(size_t bytes)
{
    Budget budget = {0};
    Fault fault = {0};
    budget_reserve(&budget, bytes);
    budget_held(&budget, &fault);
    budget_settle(&budget, 0);
    return fault.kind;
}

TEST(large_work_leaves_room_for_small)
{
    assert_int_equal(refusal_of((size_t)71 * MIB), FAULT_UNUSABLE);
    Budget large = {0};
    assert_true(budget_reserve(&large, (size_t)69 * MIB + MIB / 2));
    assert_int_equal(refusal_of(MIB), FAULT_BUSY);
    assert_int_equal(refusal_of(MIB / 2), FAULT_NONE);
    budget_settle(&large, 0);
}

TEST(arenas_are_charged_their_peak)
{
    Budget budget = {0};
    budget_switch(&budget);
    for (int round = 0; round < 3; round++) {
        SCRATCH(scratch);
        assert_non_null(arena_unset(&scratch, 50, MIB));
    }
    assert_int_equal(memory_reserved() / MIB, 50);
    SCRATCH(scratch);
    assert_null(arena_unset(&scratch, 75, MIB));
    budget_switch(NULL);
    budget_settle(&budget, 0);
}

static atomic_size_t granted, overdrawn;

/* With this patience, a deadlock would hang the test. */
static void *grow_in_steps(void *seed)
{
    Random random = random_stream(*(const uint64_t *)seed, 0);
    for (int round = 0; round < ROUNDS; round++) {
        Budget budget = {.patience_seconds = 1e9};
        size_t bytes = random_below(&random, 20) * MIB;
        granted += budget_reserve(&budget, bytes) && sched_yield() == 0 && budget_reserve(&budget, 3 * bytes);
        overdrawn += memory_reserved() > LIMIT;
        budget_settle(&budget, 0);
    }
    return NULL;
}

TEST(budgets_that_grow_together_neither_deadlock_nor_overdraw)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, grow_in_steps, &seeds[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_true(granted > ROUNDS && overdrawn == 0);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    memory_open_account(LIMIT, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_work_leaves_room_for_small),
        cmocka_unit_test(arenas_are_charged_their_peak),
        cmocka_unit_test(budgets_that_grow_together_neither_deadlock_nor_overdraw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
