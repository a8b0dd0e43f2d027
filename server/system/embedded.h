/* Files that are built into the binary; cmake/Embed.cmake generates the table. */
#pragma once

#include <string.h>

typedef struct {
    const char *name;
    const char *bytes; /* followed by a terminator, which `end` points at */
    const char *end;
} Embedded;

/* In order of name; the last entry's name is NULL. */
extern const Embedded embedded_files[];

/* NULL if there is none of that name. */
static inline const Embedded *embedded_find(const char *name)
{
    for (const Embedded *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
