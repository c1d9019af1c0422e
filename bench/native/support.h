/* What the figures share. Any failure ends the process, with its message. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <pinnace/pinnace.h>
#include <sys/types.h>
#include <time.h>

/* The calling thread's room for a message, which `check` prints. */
pnn_error *message_room(void);
void check(pnn_status status);

void emit(const char *series, double value);
double read_clock(clockid_t clock); /* In nanoseconds. */
void sleep_until(uint64_t time_ns);

/* Calls `batch` for about `duration_ns`, and returns the median of its times. */
double median_ns(void (*batch)(void *state), void *state, uint64_t duration_ns);

/* Pins the calling thread, and returns another processor for its partner, if there is another. */
int pin_apart(void);

/* `cpu` may be NULL. */
pnn_queue *make_queue(size_t threads, const int *cpu);
void submit_and_wait(pnn_queue *queue, pnn_context *context, pnn_request *request);

/* As fork. */
pid_t start_process(void);
void join_process(pid_t process);

pnn_network *load_network(const char *path, const pnn_network_options *options);
pnn_context *make_context(pnn_network *network, pnn_pool *pool);

/* A request that is bound to memory of its own. All jobs of a model have the same random inputs. */
typedef struct job {
    pnn_request *request;
    char *memory; /* The inputs, and then the outputs. */
    size_t bytes;
} job;

/* Also allocates the context for it. */
job make_job(pnn_network *network, pnn_context *context);
void run_job(pnn_context *context, const job *work);
void check_result(const job *actual, const job *expected);
void release_job(job *work);

#endif
