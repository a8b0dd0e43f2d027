/* Saves and loads through the same calls, so that one function describes a stored format and the two
 * directions cannot drift apart. Saving never writes to the values that it is given.
 *
 * Loading trusts nothing. After the first failure every call leaves zeros and NULLs, so a format checks
 * `archive_require` before it follows a pointer or an index. Archive members one by one: a struct's
 * padding is not a format. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored formats are little-endian");

/* Where bytes go to or come from in order, so that what they describe is never in memory twice. */
typedef struct Stream {
    bool (*transfer)(struct Stream *stream, void *bytes, size_t size);
    size_t size; /* in all, of one that is read */
} Stream;

typedef struct {
    bool loading, failed;
    /* Of what is read or written: the format, and the state of the method within it. Saving writes the
     * latest, so a loader gives values to whatever an earlier version lacks. */
    uint32_t format_version, method_version;
    Arena *arena;         /* loading: owns the arrays */
    const uint8_t *input; /* loading: the `size` bytes that are left */
    uint8_t *output;      /* saving: the `size` bytes so far, which the caller must free() */
    Stream *stream;       /* optional, in place of `input` or `output` */
    size_t size, capacity;
} Archive;

Archive archive_for_saving(void);
Archive archive_for_loading(const void *bytes, size_t size, Arena *arena);
/* Loading: hands the next `size` bytes to an archive of their own, with no arena yet. Load that one first. */
Archive archive_part(Archive *archive, size_t size);

void archive_bytes(Archive *archive, void *value, size_t size);
void archive_count(Archive *archive, size_t *count, size_t min, size_t max);
void archive_flag(Archive *archive, bool *flag);
/* A string in a buffer of `capacity` bytes. */
void archive_text(Archive *archive, char *text, size_t capacity);
/* `address` is that of a pointer to the elements; loading allocates them. */
void archive_elements(Archive *archive, void *address, size_t count, size_t size);
/* Fails the archive unless `condition` holds. Returns whether it is still valid. */
bool archive_require(Archive *archive, bool condition);

/* For doubles, floats and integers of fixed width. */
#define ARCHIVE_VALUE(archive, value) archive_bytes(archive, &(value), sizeof(value))
#define ARCHIVE_ARRAY(archive, pointer, count) archive_elements(archive, &(pointer), count, sizeof *(pointer))
