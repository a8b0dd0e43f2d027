#include "server/system/embedded.h"

#include <string.h>

const Embedded *embedded_find(const char *name)
{
    for (const Embedded *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
