/* The one test of an internal header: real cgroups cannot be made without privileges. */
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../src/base/machine.h"
#include "support/system.h"

enum { UNLIMITED = 0, MOST_FILES = 4 };

typedef struct tree {
    const char *membership;
    const char *files[MOST_FILES][2]; /* Under /sys/fs/cgroup, and their contents. */
    size_t threads;
    size_t memory;
} tree;

static void write_file(const char *root, const char *folder, const char *name, const char *text) {
    char file[PATH_MAX] = "";
    append(file, sizeof file, "%s/%s/%s", root, folder, name);
    for (char *slash = file + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(file, 0700);
        *slash = '/';
    }
    save_bytes(file, text, strlen(text));
}

static void check_tree(tree fake) {
    path folder = scratch_folder();
    const char *root = folder.text;
    if (fake.membership) write_file(root, "proc/self", "cgroup", fake.membership);
    for (size_t i = 0; i < MOST_FILES && fake.files[i][0]; i++) {
        write_file(root, "sys/fs/cgroup", fake.files[i][0], fake.files[i][1]);
    }
    size_t threads = pnn_machine_threads(root), memory = pnn_machine_memory(root);
    remove_scratch_folder(&folder);

    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    size_t processors = (size_t)CPU_COUNT(&allowed);
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(threads,
                     fake.threads && fake.threads < processors ? fake.threads : processors);
    assert_int_equal(memory, fake.memory ? fake.memory : physical);
}

TEST(limits_of_the_unified_hierarchy_are_read) {
    check_tree((tree){
        "0::/a/b\n", {{"a/b/cpu.max", "100000 100000\n"}, {"a/b/memory.max", "4096\n"}}, 1, 4096});
}

TEST(limits_of_the_separate_hierarchies_are_read) {
    check_tree((tree){"7:cpuset:/other\n5:memory:/m\n3:cpu,cpuacct:/c\n",
                      {{"cpu/c/cpu.cfs_quota_us", "50000\n"},
                       {"cpu/c/cpu.cfs_period_us", "100000\n"},
                       {"memory/m/memory.limit_in_bytes", "8192\n"}},
                      1,
                      8192});
}

TEST(part_of_a_processor_is_rounded_up) {
    check_tree((tree){"0::/\n", {{"cpu.max", "1000 100000\n"}}, 1, UNLIMITED});
    check_tree((tree){"0::/\n", {{"cpu.max", "110000 100000\n"}}, 2, UNLIMITED});
}

TEST(tightest_ancestor_wins) {
    check_tree((tree){"0::/a/b\n",
                      {{"a/cpu.max", "100000 100000\n"},
                       {"a/b/cpu.max", "400000 100000\n"},
                       {"a/memory.max", "9000\n"},
                       {"a/b/memory.max", "5000\n"}},
                      1,
                      5000});
}

TEST(container_that_sees_its_group_as_the_top_is_limited) {
    check_tree((tree){"0::/hosts/name/for/it\n", {{"cpu.max", "100000 100000\n"}}, 1, UNLIMITED});
}

TEST(absent_unlimited_or_garbled_limits_leave_the_machines_own) {
    const tree trees[] = {
        {.membership = NULL},
        {.membership = "nonsense\n::\n"},
        {.membership = "0::/a\n", .files = {{"b/cpu.max", "1 1\n"}, {"b/memory.max", "1\n"}}},
        {.membership = "0::/\n", .files = {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}},
        {.membership = "0::/\n", .files = {{"cpu.max", "100000 0\n"}, {"memory.max", ""}}},
        {.membership = "0::/\n", .files = {{"cpu.max", "99900000 100\n"}}},
        {.membership = "2:cpu:/\n1:memory:/\n",
         .files = {{"cpu/cpu.cfs_quota_us", "-1\n"},
                   {"cpu/cpu.cfs_period_us", "100000\n"},
                   {"memory/memory.limit_in_bytes", "9223372036854771712\n"}}},
    };
    for (size_t i = 0; i < COUNT(trees); i++) check_tree(trees[i]);
}
