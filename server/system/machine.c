#include "server/system/machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number at a place in a file of the kernel's; infinite if there is none, as where it says "max". */
static double kernel_number(const char *folder, const char *name, unsigned place)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    double number = place < g_strv_length(words) ? g_ascii_strtod(words[place], NULL) : 0;
    return number > 0 ? number : INFINITY;
}

/* The files of both versions of control groups. fmin passes over the NaN of a missing quota. */
static void apply_group(MachineLimits *limits, const char *group)
{
    limits->cores =
        fmin(limits->cores, kernel_number(group, "cpu.max", 0) / kernel_number(group, "cpu.max", 1));
    limits->cores = fmin(limits->cores, kernel_number(group, "cpu.cfs_quota_us", 0) /
                                            kernel_number(group, "cpu.cfs_period_us", 0));
    limits->bytes = fmin(limits->bytes, kernel_number(group, "memory.max", 0));
    limits->bytes = fmin(limits->bytes, kernel_number(group, "memory.high", 0));
    limits->bytes = fmin(limits->bytes, kernel_number(group, "memory.limit_in_bytes", 0));
}

MachineLimits machine_group_limits(const char *root)
{
    MachineLimits limits = {INFINITY, INFINITY};
    g_autofree char *list_path = g_build_filename(root, "proc/self/cgroup", NULL), *list = NULL;
    g_file_get_contents(list_path, &list, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(list ? list : "0::/", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* number, controllers, path */
        /* Every group above limits it too; and a container may see its own group as the top. */
        for (char *end = g_strv_length(fields) == 3 ? strchr(fields[2], '\0') : NULL; end;
             end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *group = g_build_filename(root, "sys/fs/cgroup", fields[1], fields[2], NULL);
            apply_group(&limits, group);
        }
    }
    return limits;
}

static double address_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur
                                                                               : INFINITY;
}

double machine_address_space(void)
{
    return fmin(address_limit(RLIMIT_AS), address_limit(RLIMIT_DATA));
}

MachineLimits machine_limits(void)
{
    MachineLimits limits = machine_group_limits("/");
    cpu_set_t allowed;
    limits.cores = fmin(ceil(limits.cores),
                        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1);
    limits.bytes = fmin(limits.bytes, (double)sysconf(_SC_PHYS_PAGES) * getpagesize());
    /* This counts what is only mapped as well: stacks, OpenBLAS's buffers, the spare half of a growing text.
     */
    limits.bytes = fmin(limits.bytes, machine_address_space() / 2);
    return limits;
}

size_t machine_resident_bytes(void)
{
    double pages = kernel_number("/proc/self", "statm", 1);
    return isfinite(pages) ? (size_t)pages * getpagesize() : 0;
}

bool machine_is_container(void)
{
    return g_getenv("BSFCD_IN_CONTAINER") || access("/.dockerenv", F_OK) == 0 ||
           access("/run/.containerenv", F_OK) == 0;
}
