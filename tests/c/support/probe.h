/* A backend named "probe", which runs float32 `multiply` of equal shapes and records what the
 * runtime does with it. Opening it with the argument "broken" fails. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include <stdatomic.h>

#include <pinnace/backend.h>

enum { PROBE_SLOTS = 3, PROBE_STEPS = 8 };

#define PROBE_REFUSAL "the probe only multiplies"

/* One step's execution data. The kernel finds its operands here, so a lost update shows. */
typedef struct probe_step {
    void *slots[PROBE_SLOTS];
    unsigned updates[PROBE_SLOTS];
} probe_step;

typedef struct probe_state {
    /* Set by the test. */
    bool not_real_time;
    bool fail_create;
    pnn_status (*on_task)(const pnn_task *task, pnn_error *error); /* Before each task's work. */

    /* Recorded. */
    atomic_size_t opened, closed, packed, planned, created, destroyed;
    probe_step *steps[PROBE_STEPS]; /* The first that were created. */
} probe_state;

extern probe_state probe;
extern const pnn_backend probe_backend;

void probe_reset(void);

#endif
