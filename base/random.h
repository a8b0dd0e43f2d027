/* Seeded streams (SplitMix64). Each tree, particle, head and split draws from a stream of its own, so
 * results do not depend on which thread ran what. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static inline Random random_stream(uint64_t seed, uint64_t stream)
{
    Random mixer = {seed};
    mixer.state = random_bits(&mixer) ^ stream;
    return (Random){random_bits(&mixer)};
}

/* In [0, 1). */
static inline double random_uniform(Random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* In [0, bound), for a bound under 2³². */
static inline size_t random_below(Random *random, size_t bound)
{
    return (size_t)((random_bits(random) >> 32) * bound >> 32);
}

static inline void random_shuffle(Random *random, size_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_below(random, left);
        size_t last = items[left - 1];
        items[left - 1] = items[pick];
        items[pick] = last;
    }
}
