#include "server/system/machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

/* The number at a place in a file of the kernel's; infinite if there is none, as where it says "max". */
static double kernel_number(const char *path, unsigned place)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    double number = place < g_strv_length(words) ? g_ascii_strtod(words[place], NULL) : 0;
    return number > 0 ? number : INFINITY;
}

size_t machine_cores(void)
{
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const char *quota = "/sys/fs/cgroup/cpu.max";
    return (size_t)fmin(cores, ceil(kernel_number(quota, 0) / kernel_number(quota, 1)));
}

size_t machine_memory_bytes(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * getpagesize();
    return (size_t)fmin(physical, kernel_number("/sys/fs/cgroup/memory.max", 0));
}

size_t machine_resident_bytes(void)
{
    double pages = kernel_number("/proc/self/statm", 1);
    return isfinite(pages) ? (size_t)pages * getpagesize() : 0;
}

bool machine_is_container(void)
{
    return g_getenv("BSFCD_IN_CONTAINER") || access("/.dockerenv", F_OK) == 0 ||
           access("/run/.containerenv", F_OK) == 0;
}
