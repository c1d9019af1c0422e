/* Threads that use every object of the library in a random order, and check all that comes back.
 * They share no lock of their own, which would hide races from ThreadSanitizer. */
#ifndef TESTS_SOAK_H
#define TESTS_SOAK_H

#include <pthread.h>
#include <stdatomic.h>

#include "support/bindings.h"
#include "support/system.h"

/* Any thread may fail, and cmocka can fail only its own. */
#define CHECK(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define CHECK_OK(call) CHECK((call) == PNN_OK)
_Noreturn void give_up(const char *file, int line, const char *condition);

/* ---- workloads.c: the models, and their right answers ---- */

typedef enum kind { CONVOLVING, QUANTIZED, ON_A_DEVICE, LOOPING, COUNTING, KINDS } kind;

/* There are more sizes than a network keeps plans. */
enum { SIZES = 20, SAMPLES = 2 * SIZES };

typedef struct sample {
    array input, output;
    pnn_buffer *buffer; /* Of the input, for all threads to bind. */
} sample;

typedef struct workload {
    kind kind;
    const char *backends;
    pnn_model *model;
    pnn_network *network;
    sample samples[SAMPLES];
} workload;

void create_workload(workload *self, kind which, pnn_environment *environment);
void destroy_workload(const workload *self);

/* `turn` counts the context's earlier runs that succeeded. */
bool is_right(const workload *self, const sample *given, const void *output, int turn);

/* Runs every sample on a new context, which leaves the network with the same plans each time. */
void run_all_samples(const workload *self);

/* ---- tickets.c: one run's memory, and what must be true when it ends ---- */

/* Of a context. It outlives the context's runs. */
typedef struct history {
    int successes; /* Not atomic: the queue must keep a context's runs apart. */
    atomic_int unended;
} history;

typedef struct ticket {
    atomic_int holders;
    const workload *work;
    const sample *given;
    history *past;
    char *memory; /* The input, and then the output. */
    size_t bytes;
    bool is_mapped;
    char *output;
    unsigned excuses; /* A bit for each status that it may end with. */
    atomic_int endings;
    pnn_status status;
    pnn_fence *fence;
} ticket;

typedef struct tally {
    atomic_size_t accepted, imports, live_tickets;
    atomic_size_t endings[PNN_SUPERSEDED + 1]; /* By status. */
} tally;

extern tally totals;

#define COUNT_UP(counter, amount) atomic_fetch_add_explicit(counter, amount, memory_order_relaxed)

/* Binds a random sample in a random way. NULL if the request is busy. */
ticket *new_ticket(const workload *work, history *past, pnn_request *request,
                   pnn_environment *environment, generator *random);

/* With random deadlines, which it adds to the excuses. */
pnn_run_options choose_limits(ticket *self, generator *random);

/* Before a run starts, if it is refused, and as its `ended` callback. */
void expect_ending(ticket *self);
void expect_no_ending(ticket *self);
void end_ticket(void *user, pnn_status status, const char *message);

/* Checks that the fence, if it signals by then, says what the callback heard. */
pnn_status await_ticket(const ticket *self, uint64_t deadline_ns);

/* The maker's hold, with the fence. `self` may be NULL. */
void release_ticket(ticket *self);

/* ---- actors.c ---- */

enum { SHARED_QUEUES = 2, BOARD_PLACES = 4 };

/* What lasts for the whole soak. */
typedef struct world {
    pnn_environment *environment;
    workload workloads[KINDS];
    pnn_pool *pool;
    pnn_queue *queues[SHARED_QUEUES];
    pnn_buffer *working_memory; /* For some of the first queue's contexts. */
    path cache;
    ticket *_Atomic board[BOARD_PLACES]; /* Where actors swap tickets. */
    bool may_fork;
} world;

/* Does a fixed number of things, releases all that it made, and waits for its runs to end. */
void act(world *shared, uint64_t seed);

#endif
