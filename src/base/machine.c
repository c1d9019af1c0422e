#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

/* Reads the start of a file, without the allocation that stdio would make. "" if there is none. */
static char *read_text(const char *folder, const char *name, char *text, size_t capacity) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = length < (int)sizeof path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t count = file < 0 ? 0 : read(file, text, capacity - 1);
    if (file >= 0) close(file);
    text[count > 0 ? count : 0] = '\0';
    return text;
}

/* One of a file's numbers, or 0 for none: a missing file, "max" or -1. */
static size_t read_number(const char *folder, const char *name, int position) {
    char text[64];
    char *next = read_text(folder, name, text, sizeof text);
    long long number = 0;
    for (int i = 0; i <= position; i++) number = strtoll(next, &next, 10);
    return number > 0 ? (size_t)number : 0;
}

static size_t threads_limit(const char *folder, bool unified) {
    size_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    size_t period =
        unified ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period ? pnn_divide_up(quota, period) : 0;
}

static size_t memory_limit(const char *folder, bool unified) {
    return read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool lists(char *controllers, const char *wanted) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), wanted) == 0) return true;
    return false;
}

/* Lowers `limit` to the tightest that the process's groups, or their ancestors, set. Lines of
 * /proc/self/cgroup read "id:controllers:path", with no controllers in the unified hierarchy. A
 * container may see its own group mounted as the top, which the walk upward also reaches. */
static size_t apply_cgroups(size_t limit, const char *root, const char *controller,
                            size_t (*read_limit)(const char *folder, bool unified)) {
    char text[4096];
    for (char *rest = read_text(root, "proc/self/cgroup", text, sizeof text); rest;) {
        char *path = strsep(&rest, "\n");
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        bool unified = !*controllers;
        if (!unified && !lists(controllers, controller)) continue;

        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            char folder[PATH_MAX];
            int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                                  unified ? "" : controller, path);
            size_t found = length < (int)sizeof folder ? read_limit(folder, unified) : 0;
            if (found) limit = pnn_min(limit, found);
        }
    }
    return limit;
}

size_t pnn_machine_threads(const char *root) {
    cpu_set_t allowed[8];
    int count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                    ? CPU_COUNT_S(sizeof allowed, allowed)
                    : 1;
    return apply_cgroups((size_t)count, root, "cpu", threads_limit);
}

size_t pnn_machine_memory(const char *root) {
    size_t bytes =
        pnn_multiply_sizes((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    return apply_cgroups(bytes, root, "memory", memory_limit);
}
