#include <string.h>

#include "soak.h"
#include "support/layer.h"
#include "support/loops.h"

/* Each has one input, whose first open dimension is the size, and one output. */
static void add_convolutions(graph *g, encoding form) {
    tensor x = input(g, form, SHAPE(1, PNN_OPEN, 32, 16));
    x = layer(g, x, SHAPE(24, 3, 3, 16), ORDINARY, "convolution padding=same");
    x = layer(g, x, SHAPE(1, 3, 3, 24), ORDINARY, "depthwise_convolution padding=same");
    x = layer(g, x, SHAPE(8, 1, 1, 24), ORDINARY, "convolution");
    output(g, node(g, x.encoding, OPERANDS(x), "max_pool window=2,2 padding=same"));
}

static void add_vector_work(graph *g, kind which) {
    tensor x = input(g, FLOAT32, SHAPE(PNN_OPEN));
    if (which == ON_A_DEVICE) {
        x = node(g, FLOAT32, OPERANDS(node(g, FLOAT32, OPERANDS(x, x), "multiply")), "tanh");
        output(g, node(g, FLOAT32, OPERANDS(x, x), "add"));
    } else if (which == LOOPING) {
        tensor squares = node(g, FLOAT32, OPERANDS(x, x), "multiply");
        tensor turns =
            computed_turns(g, node(g, FLOAT32, OPERANDS(squares, INDEXES(g, 0)), "reduce_sum"));
        output(g, repeat(g, x, turns, increment, NULL));
    } else {
        variable runs = new_variable(g, "runs", FLOAT32, SCALAR, SCALAR, NULL);
        tensor before = read_variable(g, runs);
        write_variable(g, runs, node(g, FLOAT32, OPERANDS(before, FLOAT(g, 1)), "add"));
        output(g, node(g, FLOAT32, OPERANDS(x, before), "add"));
    }
}

static pnn_status run_held(const session *s, const array *values) {
    CHECK_OK(TRY_INPUT(s, .data = values->data, .length = values->length, .shape = &values->shape));
    CHECK_OK(TRY_OUTPUT(s, .held = true));
    return TRY_RUN(s);
}

static sample new_sample(const workload *self, int number, pnn_environment *environment) {
    session s = start(self->network, NULL);
    int64_t size = number % SIZES + 1;
    input_recipe recipe = {.open = SHAPE(4 * size, size)};
    sample made = {.input = new_inputs(&s, &(generator){number}, &recipe).items[0]};
    CHECK_OK(run_held(&s, &made.input));
    const pnn_report *report = last_report(&s);
    made.output = new_array(s.entry->outputs[0]->type, report->output_shapes[0], GUARD_END);
    memcpy(made.output.data, report->outputs[0], made.output.length);
    stop(&s);
    pnn_buffer_options options = {sizeof options, environment, .read_only = true};
    CHECK_OK(pnn_buffer_import_memory(made.input.data, made.input.length, &options, &made.buffer,
                                      why()));
    return made;
}

void create_workload(workload *self, kind which, pnn_environment *environment) {
    graph *g = new_graph_in(environment, which);
    if (which == CONVOLVING || which == QUANTIZED)
        add_convolutions(g, which == QUANTIZED ? INT8(0.02F, 3) : FLOAT32);
    else
        add_vector_work(g, which);
    self->kind = which;
    self->backends = which == ON_A_DEVICE ? "island,cpu,reference" : "cpu,reference";
    self->model = finish(g);
    self->network = prepare(self->model, self->backends);
    for (int i = 0; i < SAMPLES; i++) self->samples[i] = new_sample(self, i, environment);
}

void destroy_workload(const workload *self) {
    for (const sample *each = self->samples; each < self->samples + SAMPLES; each++) {
        pnn_buffer_release(each->buffer);
        release_array(&each->input), release_array(&each->output);
    }
    pnn_network_release(self->network);
    pnn_model_release(self->model);
}

bool is_right(const workload *self, const sample *given, const void *output, int turn) {
    if (self->kind != COUNTING) return !memcmp(output, given->output.data, given->output.length);
    for (size_t i = 0; i < given->input.length / sizeof(float); i++) {
        float value;
        memcpy(&value, (const char *)output + i * sizeof value, sizeof value);
        if (value != ((const float *)given->input.data)[i] + (float)turn) return false;
    }
    return true;
}

void run_all_samples(const workload *self) {
    session s = start(self->network, NULL);
    for (int i = 0; i < SAMPLES; i++) {
        CHECK_OK(run_held(&s, &self->samples[i].input));
        CHECK(is_right(self, &self->samples[i], last_report(&s)->outputs[0], i));
    }
    stop(&s);
}
