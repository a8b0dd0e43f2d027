/* What the process may use and does use, within the limits that a container, systemd or a shell sets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double cores, bytes;
} MachineLimits;

MachineLimits machine_limits(void);
/* Those of the process's control groups alone, infinite where they set none. `root` holds proc/ and sys/. */
MachineLimits machine_group_limits(const char *root);

/* The bytes that the process may map (ulimit -v and -d); usually infinite. */
double machine_address_space(void);
size_t machine_resident_bytes(void);
bool machine_is_container(void);
