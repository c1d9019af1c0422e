/* Nanoseconds to bind a new input and a new output and run, beside the kernel called directly. */
#include <err.h>
#include <string.h>

#include "figures.h"
#include "one_node.h"
#include "support.h"

enum { BATCH = 256 };

typedef struct subject {
    const char *series;
    void (*batch)(void *state);
    pnn_context *context;
    pnn_request *request;
} subject;

/* Each run of a batch has addresses of its own. */
static float inputs[BATCH][ONE_NODE_ELEMENTS], outputs[BATCH][ONE_NODE_ELEMENTS];

static void call_kernel(void *state) {
    (void)state;
    pnn_status (*volatile execute)(const pnn_task *, pnn_error *) = trivial_execute;
    void *slots[2];
    pnn_task task = {.slots = slots, .end = 1};
    for (size_t i = 0; i < BATCH; i++) {
        slots[0] = inputs[i];
        slots[1] = outputs[i];
        check(execute(&task, NULL));
    }
}

static void rebind_and_run(void *state) {
    const subject *self = state;
    pnn_error *error = message_room();
    pnn_binding input = {sizeof input, .length = sizeof *inputs};
    pnn_binding output = {sizeof output, .length = sizeof *outputs};
    for (size_t i = 0; i < BATCH; i++) {
        input.data = inputs[i];
        output.data = outputs[i];
        check(pnn_request_bind_inputs(self->request, &input, 1, error));
        check(pnn_request_bind_outputs(self->request, &output, 1, error));
        check(pnn_run(self->context, self->request, NULL, error));
    }
}

static subject on_backend(const char *backend) {
    pnn_network *network = prepare_one_node(backend);
    subject made = {backend, rebind_and_run, make_context(network, NULL), NULL};
    check(pnn_request_create(network, NULL, &made.request, message_room()));
    pnn_network_release(network);
    return made;
}

static void take_turn(subject *self, uint64_t duration_ns) {
    for (int i = 0; i < BATCH; i++)
        for (int j = 0; j < ONE_NODE_ELEMENTS; j++) inputs[i][j] = (float)(j % 2 ? i : -i);
    memset(outputs, 0xff, sizeof outputs);
    emit(self->series, median_ns(self->batch, self, duration_ns) / BATCH);
    for (int i = 0; i < BATCH; i++)
        for (int j = 0; j < ONE_NODE_ELEMENTS; j++)
            if (outputs[i][j] != (float)(j % 2 ? i : 0)) errx(1, "%s is wrong", self->series);
}

void measure_rebound(const settings *given) {
    subject subjects[] = {
        {.series = "kernel", .batch = call_kernel}, on_backend("trivial"), on_backend("cpu")};
    size_t count = sizeof subjects / sizeof *subjects;
    for (size_t round = 0; round < given->rounds; round++)
        for (size_t i = 0; i < count; i++)
            take_turn(&subjects[(round + i) % count], given->round_ns);
    for (size_t i = 0; i < count; i++) {
        pnn_request_release(subjects[i].request);
        pnn_context_release(subjects[i].context);
    }
}
