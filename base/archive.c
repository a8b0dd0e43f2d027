#include "base/archive.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

Archive archive_for_saving(void)
{
    return (Archive){.loading = false};
}

Archive archive_for_loading(const void *bytes, size_t size, Arena *arena)
{
    return (Archive){.loading = true, .arena = arena, .input = bytes, .size = size};
}

Archive archive_part(Archive *archive, size_t size)
{
    assert(archive->loading && size <= archive->size);
    Archive part = {.loading = true, .input = archive->input, .stream = archive->stream, .size = size};
    if (!archive->stream)
        archive->input += size;
    archive->size -= size;
    return part;
}

bool archive_require(Archive *archive, bool condition)
{
    archive->failed |= !condition;
    return !archive->failed;
}

static void save(Archive *archive, void *value, size_t size)
{
    if (archive->stream) {
        archive_require(archive, archive->stream->transfer(archive->stream, value, size));
        return;
    }
    if (!archive_require(archive, memory_charge(size)))
        return;
    if (size > archive->capacity - archive->size) {
        size_t capacity = 2 * archive->size + size;
        uint8_t *grown = realloc(archive->output, capacity);
        if (!grown) {
            archive->failed = true;
            return;
        }
        archive->output = grown;
        archive->capacity = capacity;
    }
    memcpy(archive->output + archive->size, value, size);
    archive->size += size;
}

static void load(Archive *archive, void *value, size_t size)
{
    if (!archive_require(archive, size <= archive->size) ||
        (archive->stream &&
         !archive_require(archive, archive->stream->transfer(archive->stream, value, size)))) {
        memset(value, 0, size);
        return;
    }
    if (!archive->stream) {
        memcpy(value, archive->input, size);
        archive->input += size;
    }
    archive->size -= size;
}

void archive_bytes(Archive *archive, void *value, size_t size)
{
    if (size == 0)
        return;
    if (archive->loading)
        load(archive, value, size);
    else if (!archive->failed)
        save(archive, value, size);
}

void archive_count(Archive *archive, size_t *count, size_t min, size_t max)
{
    uint64_t stored = archive->loading ? 0 : *count;
    ARCHIVE_VALUE(archive, stored);
    bool valid = archive_require(archive, min <= stored && stored <= max);
    if (archive->loading)
        *count = valid ? stored : 0;
}

void archive_flag(Archive *archive, bool *flag)
{
    uint8_t stored = !archive->loading && *flag;
    ARCHIVE_VALUE(archive, stored);
    if (archive->loading)
        *flag = stored != 0;
}

void archive_text(Archive *archive, char *text, size_t capacity)
{
    size_t length = archive->loading ? 0 : strlen(text);
    archive_count(archive, &length, 0, capacity - 1);
    archive_bytes(archive, text, length);
    if (archive->loading)
        text[length] = '\0';
}

void archive_elements(Archive *archive, void *address, size_t count, size_t size)
{
    void *elements = NULL;
    if (archive->loading) {
        /* Checked before allocating, so that a false count cannot ask for more than the input holds. */
        if (archive_require(archive, count <= archive->size / size))
            elements = arena_unset(archive->arena, count, size);
        archive_require(archive, elements != NULL);
        memcpy(address, &elements, sizeof elements);
    } else {
        memcpy(&elements, address, sizeof elements);
    }
    if (elements)
        archive_bytes(archive, elements, count * size);
}
