/* One network and one queue, a context for each stream, and a request for each slot of the ring.
 * Everything is imported and bound once, so that a frame costs one submission. */
#include <err.h>
#include <fcntl.h>
#include <pinnace/pinnace.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "protocol.h"

enum { ROW_ALIGNMENT = 256 };

typedef struct ring_slot {
    pnn_request *request;
    pnn_fence *fence; /* Of the last frame that lay here. */
    frame_notice frame;
    char *result; /* The outputs, one after another. */
    size_t result_bytes;
    int results_file;
} ring_slot;

/* For the main thread only. */
static char error_text[1024];
static pnn_error error = {error_text, sizeof error_text, 0};

static void check(pnn_status status) {
    if (status != PNN_OK) errx(1, "%s", error_text);
}

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory) err(1, "malloc");
    return memory;
}

/* Asks for padded rows, as cameras prefer, if the plan shows that the model reads them in place. */
static frame_format choose_format(pnn_network *network, pnn_context *context) {
    const pnn_entry_info *entry = pnn_network_entry(network, 0);
    if (entry->input_count != 1 || entry->inputs[0]->default_shape->rank != 4)
        errx(1, "the model must take one image, [batch, height, width, channels]");
    const int64_t *dims = entry->inputs[0]->default_shape->dims;
    frame_format format = {.rows = dims[0] * dims[1],
                           .row_bytes = dims[2] * dims[3] * pnn_type_size(entry->inputs[0]->type)};
    format.row_stride = (format.row_bytes + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;

    size_t bytes = format.rows * format.row_stride;
    void *pixels = allocate(bytes);
    pnn_binding input = {sizeof input, .data = pixels, .length = bytes,
                         .row_stride = format.row_stride};
    pnn_request *trial;
    const pnn_plan_info *plan;
    check(pnn_request_create(network, NULL, &trial, &error));
    check(pnn_request_bind_inputs(trial, &input, 1, &error));
    check(pnn_context_plan(context, trial, &plan, &error));
    if (plan->bytes_copied > 0) format.row_stride = format.row_bytes;
    pnn_request_release(trial);
    free(pixels);
    return format;
}

static void bind_frame(ring_slot *slot, int memory, const frame_format *format) {
    pnn_buffer_options options = {sizeof options, .read_only = true};
    pnn_binding input = {sizeof input, .row_stride = format->row_stride};
    check(pnn_buffer_import_descriptor(memory, 0, 0, &options, &input.buffer, &error));
    check(pnn_request_bind_inputs(slot->request, &input, 1, &error));
    pnn_buffer_release(input.buffer); /* The request keeps it. */
}

static void bind_result(ring_slot *slot, pnn_context *context, size_t output_count) {
    check(pnn_context_plan(context, slot->request, NULL, &error));
    const size_t *lengths = pnn_request_report(slot->request)->output_lengths;
    for (size_t i = 0; i < output_count; i++) slot->result_bytes += lengths[i];
    slot->result = allocate(slot->result_bytes);
    for (size_t i = 0, offset = 0; i < output_count; offset += lengths[i++]) {
        pnn_binding output = {sizeof output, .index = i, .data = slot->result + offset,
                              .length = lengths[i]};
        check(pnn_request_bind_outputs(slot->request, &output, 1, &error));
    }
}

/* Runs on a thread of the queue, before the fence lets the producer have the slot back. */
static void deliver(void *user, pnn_status status, const char *message) {
    const ring_slot *slot = user;
    if (status == PNN_CANCELLED) return;
    if (status != PNN_OK) errx(1, "frame %zu: %s", slot->frame.number, message);
    off_t position = (off_t)(slot->frame.number * slot->result_bytes);
    if (pwrite(slot->results_file, slot->result, slot->result_bytes, position) !=
        (ssize_t)slot->result_bytes)
        err(1, "cannot write the result of frame %zu", slot->frame.number);
    const pnn_report *report = pnn_request_report(slot->request);
    printf("frame %zu of stream %zu: %zu bytes copied, done %.3f ms after its fence\n",
           slot->frame.number, slot->frame.stream, report->bytes_copied,
           (double)report->since_fences_ns / 1e6);
}

/* Returns the descriptor of the run's fence. */
static int submit(pnn_queue *queue, pnn_context *context, ring_slot *slot,
                  const frame_notice *frame, int filled) {
    /* A producer that keeps the protocol has waited for this already. */
    if (slot->fence) check(pnn_fence_wait(slot->fence, 0, &error));
    pnn_fence_release(slot->fence);
    slot->frame = *frame;

    pnn_run_options run = {sizeof run, .timed = true};
    pnn_submit_options options = {sizeof options,        .run = &run,      .descriptors = &filled,
                                  .descriptor_count = 1, .ended = deliver, .user = slot};
    int descriptor;
    check(pnn_queue_submit(queue, context, slot->request, &options, &slot->fence, &error));
    check(pnn_fence_descriptor(slot->fence, &descriptor, &error));
    return descriptor;
}

static bool serve(int channel, pnn_context *const contexts[STREAMS], ring_slot ring[SLOTS]) {
    pnn_queue *queue;
    check(pnn_queue_create(NULL, &queue, &error));
    frame_notice frame = {0};
    pnn_fence *newest = NULL;
    for (int filled; receive_message(channel, &frame, sizeof frame, &filled) && !frame.finished;) {
        if (frame.stream >= STREAMS || frame.slot >= SLOTS) errx(1, "no such stream or slot");
        int release = submit(queue, contexts[frame.stream], &ring[frame.slot], &frame, filled);
        close(filled);
        newest = ring[frame.slot].fence;
        if (!send_message(channel, &frame, sizeof frame, release)) break;
    }
    /* A producer that has failed will never signal the frame that it was filling. */
    if (!frame.finished && newest) pnn_fence_cancel(newest);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    pnn_queue_release(queue);
    return frame.finished;
}

bool consume(int channel, const char *model_path, const char *results_path) {
    pnn_model *model;
    pnn_network *network;
    check(pnn_model_load(model_path, NULL, &model, &error));
    check(pnn_network_prepare(model, NULL, &network, &error));
    pnn_model_release(model);
    pnn_context *contexts[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        check(pnn_context_create(network, NULL, &contexts[i], &error));

    frame_format format = choose_format(network, contexts[0]);
    printf("frames have %zu rows of %zu bytes, %zu apart\n", format.rows, format.row_bytes,
           format.row_stride);
    int results_file = open(results_path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (results_file < 0) err(1, "%s", results_path);
    if (!send_message(channel, &format, sizeof format, -1)) errx(1, "the producer has gone");

    ring_slot ring[SLOTS];
    for (size_t i = 0; i < SLOTS; i++) {
        frame_notice notice;
        int memory;
        if (!receive_message(channel, &notice, sizeof notice, &memory))
            errx(1, "the producer has gone");
        ring[i] = (ring_slot){.results_file = results_file};
        check(pnn_request_create(network, NULL, &ring[i].request, &error));
        bind_frame(&ring[i], memory, &format);
        close(memory);
        bind_result(&ring[i], contexts[0], pnn_network_entry(network, 0)->output_count);
    }
    for (size_t i = 0; i < STREAMS; i++)
        check(pnn_context_warm_up(contexts[i], ring[0].request, &error));

    bool finished = serve(channel, contexts, ring);

    for (size_t i = 0; i < SLOTS; i++) {
        pnn_fence_release(ring[i].fence);
        pnn_request_release(ring[i].request);
        free(ring[i].result);
    }
    for (size_t i = 0; i < STREAMS; i++) pnn_context_release(contexts[i]);
    pnn_network_release(network);
    close(results_file);
    return finished;
}
