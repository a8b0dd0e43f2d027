#include "base/arena.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

/* Each array is an allocation of its own, so that AddressSanitizer sees its ends. */
struct ArenaBlock {
    struct ArenaBlock *next;
};

static void *allocate(Arena *arena, size_t count, size_t size, bool zeroed)
{
    size_t bytes = 0;
    struct ArenaBlock *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && !__builtin_add_overflow(bytes, ALIGNMENT, &bytes) &&
        memory_charge(bytes))
        block = zeroed ? calloc(1, bytes) : malloc(bytes);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += bytes;
    return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    return allocate(arena, count, size, true);
}

void *arena_unset(Arena *arena, size_t count, size_t size)
{
    return allocate(arena, count, size, false);
}

void arena_clear(Arena *arena)
{
    for (struct ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    memory_refund(arena->bytes);
    *arena = (Arena){0};
}

char *arena_text(Arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_unset(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}
