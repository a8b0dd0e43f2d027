/* Memory that is freed all at once. A failed allocation returns NULL and sets `failed`, so a function asks
 * for all its arrays and checks once. An arena belongs to one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct ArenaBlock *blocks;
    size_t bytes;
    bool failed;
} Arena;

/* Both align to 64 bytes, and succeed for a count of 0. */
void *arena_zeroed(Arena *arena, size_t count, size_t size);
void *arena_unset(Arena *arena, size_t count, size_t size);
char *arena_text(Arena *arena, const char *text);
void arena_clear(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))
#define ARENA_UNSET(arena, type, count) ((type *)arena_unset(arena, count, sizeof(type)))

/* Declares an arena that is cleared when it leaves scope. */
#define SCRATCH(name) __attribute__((cleanup(arena_clear))) Arena name = {0}
