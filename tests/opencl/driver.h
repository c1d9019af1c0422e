/* A double that stands between the backend and the real driver. It counts calls, makes them fail,
 * and lends the device features that it lacks. Until a test says otherwise, it is a GPU that
 * imports any memory. */
#ifndef TESTS_OPENCL_DRIVER_H
#define TESTS_OPENCL_DRIVER_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct driver_double {
    bool is_gpu;
    bool is_absent;
    bool is_discrete;
    bool rejects_source;
    bool rejects_binaries;
    const char *extensions; /* In place of the real ones, or NULL. */

    /* The call of this number, among those that can fail, gives CL_OUT_OF_RESOURCES. */
    int failing_call;
    atomic_int calls;

    atomic_int compilations, launches, waits, queues, kernels, arguments_set, imports;
    atomic_int acquired;            /* External buffers, now. */
    atomic_int unacquired_launches; /* Those made while there was none. */
    atomic_int overlaps; /* Work that was queued while another thread's was unfinished. */
    void (*on_launch)(void);
    atomic_size_t bytes_written;
} driver_double;

extern driver_double driver;

#endif
