/* Numbers well-mixed 64-bit keys in order of first appearance. Among a million keys, two things share one
 * by chance less than once in ten million times. */
#pragma once

#include "base/arena.h"
#include "base/random.h"

#include <string.h>

/* The key of a sequence with one more item. An empty sequence has the key 0. */
static inline uint64_t key_extend(uint64_t key, uint64_t item)
{
    return random_stream(key, item).state;
}

/* Equal numbers give equal keys, so the sign of a zero does not count. */
static inline uint64_t key_extend_by_number(uint64_t key, double number)
{
    uint64_t bits = 0;
    if (number != 0)
        memcpy(&bits, &number, sizeof bits);
    return key_extend(key, bits);
}

typedef struct {
    size_t count, mask;
    uint64_t *key;  /* [number] */
    uint32_t *slot; /* a number + 1, or 0 if free */
} KeyIndex;

static inline KeyIndex key_index_new(size_t max_keys, Arena *arena)
{
    size_t slots = 2;
    while (slots < 2 * max_keys)
        slots *= 2;
    return (KeyIndex){0, slots - 1, ARENA_UNSET(arena, uint64_t, max_keys),
                      ARENA_NEW(arena, uint32_t, slots)};
}

static inline size_t key_index_add(KeyIndex *index, uint64_t key)
{
    size_t at = key & index->mask;
    while (index->slot[at] && index->key[index->slot[at] - 1] != key)
        at = (at + 1) & index->mask;
    if (!index->slot[at]) {
        index->key[index->count++] = key;
        index->slot[at] = (uint32_t)index->count;
    }
    return index->slot[at] - 1;
}
