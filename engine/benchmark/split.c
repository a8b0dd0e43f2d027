#include "engine/benchmark/benchmark.h"

#include "base/random.h"

#include <math.h>

bool split_draw(const Cases *cases, double share, uint64_t seed, size_t repeat, Arena *arena, RowSet *test,
                Fault *fault)
{
    if (cases->groups < 2)
        return fault_set(fault, FAULT_UNUSABLE,
                         "Only %zu distinct points have a BSFC and every input, which is too few to split. "
                         "Measure more.",
                         cases->groups);
    SCRATCH(scratch);
    size_t *order = ARENA_UNSET(&scratch, size_t, cases->groups);
    size_t *size = ARENA_NEW(&scratch, size_t, cases->groups);
    bool *held_out = ARENA_NEW(&scratch, bool, cases->groups);
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t group = 0; group < cases->groups; group++)
        order[group] = group;
    for (size_t i = 0; i < cases->count; i++)
        size[cases->group[i]]++;
    Random of_share = random_stream(seed, llround(share * 1e6));
    Random random = random_stream(of_share.state, repeat);
    random_shuffle(&random, order, cases->groups);

    /* Takes points for as long as that brings the count nearer to the share. */
    size_t count = 0, taken = 0;
    do {
        held_out[order[taken]] = true;
        count += size[order[taken++]];
    } while (taken + 1 < cases->groups && count + size[order[taken]] / 2.0 <= share * cases->count);

    size_t *rows = ARENA_UNSET(arena, size_t, count);
    if (!rows)
        return fault_no_memory(fault);
    *test = (RowSet){.index = rows};
    for (size_t i = 0; i < cases->count; i++)
        if (held_out[cases->group[i]])
            rows[test->count++] = cases->row[i];
    return true;
}

RowSet split_rest(const RowSet *test, size_t total, Arena *arena)
{
    size_t *rows = ARENA_UNSET(arena, size_t, total - test->count);
    RowSet rest = {.index = rows};
    for (size_t row = 0, passed = 0; rows && row < total; row++) {
        if (passed < test->count && test->index[passed] == row)
            passed++;
        else
            rows[rest.count++] = row;
    }
    return rest;
}
