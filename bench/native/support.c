#include "support.h"

#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_BATCHES = 1 << 16, TENSOR_ALIGNMENT = 64 };

static _Thread_local char error_text[1024];
static _Thread_local pnn_error error;

pnn_error *message_room(void) {
    error = (pnn_error){error_text, sizeof error_text, 0};
    return &error;
}

void check(pnn_status status) {
    if (status != PNN_OK) errx(1, "%s: %s", pnn_status_name(status), error_text);
}

void emit(const char *series, double value) { printf("%s %.9g\n", series, value); }

double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

void sleep_until(uint64_t time_ns) {
    struct timespec time = {(time_t)(time_ns / 1000000000), (long)(time_ns % 1000000000)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR) continue;
}

static int compare_times(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

double median_ns(void (*batch)(void *state), void *state, uint64_t duration_ns) {
    static uint64_t times[MAX_BATCHES];
    size_t count = 0;
    uint64_t now = pnn_now_ns(), end = now + duration_ns;
    do {
        uint64_t start = now;
        batch(state);
        now = pnn_now_ns();
        times[count++] = now - start;
    } while (now < end && count < MAX_BATCHES);
    qsort(times, count, sizeof *times, compare_times);
    size_t middle = count / 2;
    return (double)times[middle];
}

int pin_apart(void) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0) err(1, "sched_getaffinity");
    int cpus[2] = {0}, found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &set)) cpus[found++] = cpu;
    CPU_ZERO(&set);
    CPU_SET(cpus[0], &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0) err(1, "sched_setaffinity");
    return cpus[found == 2];
}

pnn_queue *make_queue(size_t threads, const int *cpu) {
    pnn_thread_options scheduling = {sizeof scheduling, .cpus = cpu, .cpu_count = cpu ? 1 : 0};
    pnn_queue_options options = {sizeof options, .threads = threads, .scheduling = &scheduling};
    pnn_queue *queue;
    check(pnn_queue_create(&options, &queue, message_room()));
    return queue;
}

void submit_and_wait(pnn_queue *queue, pnn_context *context, pnn_request *request) {
    pnn_fence *fence;
    check(pnn_queue_submit(queue, context, request, NULL, &fence, message_room()));
    check(pnn_fence_wait(fence, 0, message_room()));
    pnn_fence_release(fence);
}

pid_t start_process(void) {
    pid_t process = fork();
    if (process < 0) err(1, "fork");
    return process;
}

void join_process(pid_t process) {
    int status;
    if (waitpid(process, &status, 0) < 0) err(1, "waitpid");
    if (status != 0) errx(1, "a child process failed");
}

pnn_network *load_network(const char *path, const pnn_network_options *options) {
    pnn_model *model;
    pnn_network *network;
    check(pnn_model_load(path, NULL, &model, message_room()));
    check(pnn_network_prepare(model, options, &network, message_room()));
    pnn_model_release(model);
    return network;
}

pnn_context *make_context(pnn_network *network, pnn_pool *pool) {
    pnn_context_options options = {sizeof options, .pool = pool};
    pnn_context *context;
    check(pnn_context_create(network, &options, &context, message_room()));
    return context;
}

static size_t input_bytes(const pnn_tensor_info *input) {
    return (size_t)pnn_shape_elements(input->default_shape) * pnn_type_size(input->type);
}

static size_t padded(size_t bytes) { return (bytes / TENSOR_ALIGNMENT + 1) * TENSOR_ALIGNMENT; }

/* Floats lie between 0 and 1, and 8-bit values anywhere. Others stay 0. */
static void fill_input(const pnn_tensor_info *input, void *data) {
    uint32_t state = 1;
    for (int64_t i = 0, count = pnn_shape_elements(input->default_shape); i < count; i++) {
        state = state * 1664525 + 1013904223;
        uint8_t value = state >> 24;
        if (input->type == PNN_FLOAT32) ((float *)data)[i] = (float)value / 255;
        if (input->type == PNN_INT8 || input->type == PNN_UINT8) ((uint8_t *)data)[i] = value;
    }
}

job make_job(pnn_network *network, pnn_context *context) {
    const pnn_entry_info *entry = pnn_network_entry(network, 0);
    job work = {0};
    check(pnn_request_create(network, NULL, &work.request, message_room()));
    check(pnn_context_plan(context, work.request, NULL, message_room()));
    const size_t *lengths = pnn_request_report(work.request)->output_lengths;
    for (size_t i = 0; i < entry->input_count; i++)
        work.bytes += padded(input_bytes(entry->inputs[i]));
    for (size_t i = 0; i < entry->output_count; i++) work.bytes += padded(lengths[i]);
    work.memory = aligned_alloc(TENSOR_ALIGNMENT, work.bytes);
    if (!work.memory) err(1, "aligned_alloc");
    memset(work.memory, 0, work.bytes);

    char *next = work.memory;
    for (size_t i = 0; i < entry->input_count; i++) {
        pnn_binding input = {sizeof input, .index = i, .data = next,
                             .length = input_bytes(entry->inputs[i])};
        fill_input(entry->inputs[i], next);
        check(pnn_request_bind_inputs(work.request, &input, 1, message_room()));
        next += padded(input.length);
    }
    for (size_t i = 0; i < entry->output_count; i++) {
        pnn_binding output = {sizeof output, .index = i, .data = next, .length = lengths[i]};
        check(pnn_request_bind_outputs(work.request, &output, 1, message_room()));
        next += padded(output.length);
    }
    check(pnn_context_allocate(context, work.request, message_room()));
    return work;
}

void run_job(pnn_context *context, const job *work) {
    check(pnn_run(context, work->request, NULL, message_room()));
}

void check_result(const job *actual, const job *expected) {
    if (memcmp(actual->memory, expected->memory, expected->bytes) != 0)
        errx(1, "a result differs from that of a plain run");
}

void release_job(job *work) {
    pnn_request_release(work->request);
    free(work->memory);
}
