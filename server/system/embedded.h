/* Files that are built into the binary; cmake/Embed.cmake generates the table. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const char *bytes; /* followed by a terminator, which `end` points at */
    const char *end;
} Embedded;

/* In order of name; the last entry's name is NULL. */
extern const Embedded embedded_files[];

/* NULL if there is none of that name. */
const Embedded *embedded_find(const char *name);
