/* What the machine, and the cgroup that the process is in, allow. `root` is put before /proc and
 * /sys: "" outside tests. */
#ifndef PNN_BASE_MACHINE_H
#define PNN_BASE_MACHINE_H

#include <stddef.h>

/* Processors in the affinity mask, capped by the CPU quota, rounded up. At least 1. */
size_t pnn_machine_threads(const char *root);

/* Physical memory, capped by the cgroup's limit. */
size_t pnn_machine_memory(const char *root);

#endif
