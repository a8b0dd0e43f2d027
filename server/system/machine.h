/* What the process may use and does use, within a container's limits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t machine_cores(void);
size_t machine_memory_bytes(void);
size_t machine_resident_bytes(void);
bool machine_is_container(void);
