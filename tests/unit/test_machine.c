/* The limits of control groups, read from a made-up /proc and /sys. */
#include "server/system/machine.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* `files` holds paths and contents in turn. */
static MachineLimits limits_with(const char *const *files)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL), *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents(path, files[1], -1, NULL));
    }
    MachineLimits limits = machine_group_limits(root);
    nftw(root, remove_file, 8, FTW_DEPTH);
    return limits;
}

TEST(the_tightest_group_above_the_process_counts)
{
    MachineLimits limits = limits_with((const char *const[]){
        "proc/self/cgroup", "0::/system.slice/bsfcd.service\n", "sys/fs/cgroup/system.slice/memory.max",
        "2000\n", "sys/fs/cgroup/system.slice/cpu.max", "max 100000\n",
        "sys/fs/cgroup/system.slice/bsfcd.service/memory.max", "max\n",
        "sys/fs/cgroup/system.slice/bsfcd.service/cpu.max", "150000 100000\n",
        "sys/fs/cgroup/user.slice/memory.max", "1000\n", NULL});
    assert_true(limits.bytes == 2000 && limits.cores == 1.5);
}

TEST(a_container_may_see_its_group_as_the_top)
{
    MachineLimits limits = limits_with((const char *const[]){"proc/self/cgroup", "0::/docker/1f2e\n",
                                                             "sys/fs/cgroup/memory.high", "3000\n", NULL});
    assert_true(limits.bytes == 3000 && isinf(limits.cores));
}

TEST(the_first_version_of_groups_is_read_too)
{
    MachineLimits limits = limits_with((const char *const[]){
        "proc/self/cgroup", "4:memory:/a/b\n2:cpu,cpuacct:/a\n0::/\n",
        "sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "4000\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us",
        "100000\n", "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_quota_us", "300000\n",
        "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_period_us", "100000\n", NULL});
    assert_true(limits.bytes == 4000 && limits.cores == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_group_above_the_process_counts),
        cmocka_unit_test(a_container_may_see_its_group_as_the_top),
        cmocka_unit_test(the_first_version_of_groups_is_read_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
