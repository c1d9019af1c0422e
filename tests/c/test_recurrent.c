/* Recurrent layers, with their state as inputs and outputs. */
#include <math.h>
#include <stdlib.h>

#include "support/support.h"

/* Where each of the LSTM's operands begins. */
enum { WEIGHTS = 4, RECURRENT = 8, BIASES = 12, PEEPHOLES = 16, GAINS = 20, AUXILIARY = 24 };
enum { PROJECTION = 28, PROJECTION_BIAS, LSTM_OPERANDS };

typedef enum arithmetic { REAL, SMALL_WEIGHTS, SYMMETRIC, ASYMMETRIC, INTEGER } arithmetic;

typedef struct draft {
    graph *g;
    arithmetic kind;
    int64_t batch;
    int64_t steps; /* PNN_OPEN for an input of rank 2. */
    bool time_major;
    pnn_tensor_id inputs[LSTM_OPERANDS];
    pnn_attribute attributes[16];
    size_t attribute_count;
} draft;

#define SET(l, ...) ((l)->attributes[(l)->attribute_count++] = (pnn_attribute){__VA_ARGS__})

/* Around the widths of vectors and panels. */
static const int sizes[] = {1, 3, 4, 7, 8, 9, 16, 17, 24, 33};

static int64_t any_size(draft *l) { return PICK(&l->g->random, sizes); }
static bool flag(draft *l) { return one_in(&l->g->random, 2); }

/* Teams have up to 6 sequences, and spans up to 24 rows. */
static draft new_draft(uint64_t seed, arithmetic kind) {
    static const int64_t extents[][2] = {{1, PNN_OPEN}, {1, 1}, {1, 26}, {2, 0}, {2, 3},
                                         {3, 9},        {4, 2}, {5, 1},  {7, 5}, {13, PNN_OPEN}};
    const int64_t *extent = extents[seed % COUNT(extents)];
    draft l = {.g = new_graph(seed), .kind = kind, .batch = extent[0], .steps = extent[1]};
    l.time_major = flag(&l);
    SET(&l, .name = "time_major", .integer = l.time_major);
    SET(&l, .name = "reverse", .integer = flag(&l));
    SET(&l, .name = "input_quantization",
        .integer = kind == SYMMETRIC    ? PNN_INPUT_SYMMETRIC
                   : kind == ASYMMETRIC ? PNN_INPUT_ASYMMETRIC
                                        : PNN_INPUT_FLOAT);
    return l;
}

static void any_activation(draft *l) {
    static const char *const names[] = {"", "relu", "relu1", "relu6", "tanh", "tanh", "logistic"};
    SET(l, .name = "activation", .text = PICK(&l->g->random, names));
}

static encoding data_encoding(draft *l) {
    return random_encoding(l->g, l->kind == INTEGER ? PNN_INT8 : PNN_FLOAT32);
}

static pnn_tensor_id sequences(draft *l, int64_t features) {
    pnn_shape shape = l->steps == PNN_OPEN ? SHAPE(l->batch, features)
                      : l->time_major      ? SHAPE(l->steps, l->batch, features)
                                           : SHAPE(l->batch, l->steps, features);
    return input(l->g, data_encoding(l), shape).id;
}

static pnn_tensor_id reals(draft *l, pnn_shape shape, float magnitude) {
    size_t length = byte_length(PNN_FLOAT32, shape);
    float *values = malloc(length);
    fill_random(&l->g->random, PNN_FLOAT32, values, length, magnitude);
    pnn_tensor_id id = constant(l->g, FLOAT32, shape, values).id;
    free(values);
    return id;
}

static pnn_tensor_id weights(draft *l, pnn_shape shape) {
    float magnitude = shape.rank == 2 ? 1 / sqrtf((float)shape.dims[1] + 1) : 0.5F;
    if (l->kind == REAL) return reals(l, shape, magnitude);
    return random_constant(l->g, INT8(magnitude / 128, 0), shape).id;
}

static pnn_tensor_id words(draft *l, pnn_shape shape, float scale) {
    return random_constant(l->g, (encoding){PNN_INT16, scale, 0}, shape).id;
}

static pnn_tensor_id bias(draft *l, int64_t count) {
    if (l->kind != INTEGER) return reals(l, SHAPE(count), 1);
    int32_t values[64];
    for (int64_t i = 0; i < count; i++) values[i] = random_between(&l->g->random, -9000, 9000);
    return constant(l->g, INT32, SHAPE(count), values).id;
}

static void check_layer(draft *l, const char *name, size_t inputs, const encoding *results,
                        size_t count) {
    tensor outputs[3];
    pnn_tensor_id ids[3];
    for (size_t i = 0; i < count; i++) ids[i] = (outputs[i] = result(l->g, results[i])).id;
    pnn_builder_node(l->g->builder, &(pnn_node_spec){.size = sizeof(pnn_node_spec),
                                                     .name = name,
                                                     .inputs = l->inputs,
                                                     .input_count = inputs,
                                                     .outputs = ids,
                                                     .output_count = count,
                                                     .attributes = l->attributes,
                                                     .attribute_count = l->attribute_count});
    for (size_t i = 0; i < count; i++) output(l->g, outputs[i]);
    /* A computed row that is quantised again may round the other way, by a step of 1/127. */
    bool is_requantized =
        (l->kind == SYMMETRIC || l->kind == ASYMMETRIC) && (l->steps > 1 || l->inputs[PROJECTION]);
    CHECK_KERNELS(l->g, .floor = is_requantized ? 500 : 1);
}

static void add_gates(draft *l, int64_t cells, int64_t width) {
    bool is_integer = l->kind == INTEGER;
    bool is_diagonal = !is_integer && !l->inputs[PROJECTION] && one_in(&l->g->random, 3);
    bool has_peepholes = flag(l);
    /* Normalising a few floats magnifies their rounding errors without limit. */
    bool is_normalized = flag(l) && (is_integer || cells > 4);
    int64_t features = any_size(l), auxiliary = !is_integer && flag(l) ? any_size(l) : 0;
    l->inputs[0] = sequences(l, features);
    if (auxiliary) l->inputs[3] = sequences(l, auxiliary);
    pnn_shape vector = SHAPE(cells);
    for (int gate = flag(l); gate < 4; gate++) {
        pnn_tensor_id *own = l->inputs + gate;
        own[WEIGHTS] = weights(l, SHAPE(cells, features));
        own[RECURRENT] = is_diagonal ? reals(l, vector, 1) : weights(l, SHAPE(cells, width));
        if (!one_in(&l->g->random, 8)) own[BIASES] = bias(l, cells);
        if (has_peepholes && gate != 2)
            own[PEEPHOLES] = is_integer ? words(l, vector, 2e-5F) : weights(l, vector);
        if (is_normalized)
            own[GAINS] = is_integer ? words(l, vector, 4e-5F) : reals(l, vector, 0.5F);
        if (auxiliary) own[AUXILIARY] = weights(l, SHAPE(cells, auxiliary));
    }
}

static void check_lstm(draft l) {
    int64_t cells = any_size(&l), width = cells;
    if (flag(&l)) {
        width = any_size(&l);
        l.inputs[PROJECTION] = weights(&l, SHAPE(width, cells));
        if (flag(&l)) l.inputs[PROJECTION_BIAS] = bias(&l, width);
    }
    add_gates(&l, cells, width);
    encoding state = FLOAT32, cell = FLOAT32;
    if (l.kind == INTEGER) {
        state = INT8(0.008F, random_between(&l.g->random, -30, 30));
        cell = (encoding){PNN_INT16, ldexpf(1, random_between(&l.g->random, -15, -7)), 0};
        SET(&l, .name = "activation", .text = "tanh");
        SET(&l, .name = "input_gate_scale", .real = 2e-4F);
        SET(&l, .name = "forget_gate_scale", .real = 3e-4F);
        SET(&l, .name = "candidate_gate_scale", .real = 4e-4F);
        SET(&l, .name = "output_gate_scale", .real = 1e-11F); /* Every sum saturates. */
        SET(&l, .name = "hidden_scale", .real = 0.007F);
        SET(&l, .name = "hidden_zero_point", .integer = random_between(&l.g->random, -30, 30));
    } else {
        any_activation(&l);
    }
    SET(&l, .name = "cell_clip", .real = flag(&l) && l.steps < 9 ? 0 : 0.9F);
    SET(&l, .name = "projection_clip", .real = flag(&l) ? 0 : 0.4F);
    l.inputs[1] = input(l.g, state, SHAPE(l.batch, width)).id;
    l.inputs[2] = input(l.g, cell, SHAPE(l.batch, cells)).id;
    check_layer(&l, "lstm", LSTM_OPERANDS, ARRAY(encoding, state, state, cell), 3);
}

TEST(float_lstm_matches) {
    for (uint64_t seed = 0; seed < 40; seed++)
        check_lstm(new_draft(seed, seed < 30 ? REAL : SMALL_WEIGHTS));
}

TEST(dynamic_range_lstm_matches) {
    for (uint64_t seed = 0; seed < 40; seed++)
        check_lstm(new_draft(seed, seed < 20 ? SYMMETRIC : ASYMMETRIC));
}

TEST(integer_lstm_matches) {
    for (uint64_t seed = 0; seed < 60; seed++) check_lstm(new_draft(seed, INTEGER));
}

TEST(rnn_matches) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        draft l = new_draft(seed, (arithmetic)(seed / 10));
        int64_t features = any_size(&l), width = any_size(&l);
        any_activation(&l);
        l.inputs[0] = sequences(&l, features);
        l.inputs[1] = input(l.g, FLOAT32, SHAPE(l.batch, width)).id;
        l.inputs[3] = weights(&l, SHAPE(width, features));
        l.inputs[4] = weights(&l, SHAPE(width, width));
        if (flag(&l)) {
            int64_t auxiliary = any_size(&l);
            l.inputs[2] = sequences(&l, auxiliary);
            l.inputs[5] = weights(&l, SHAPE(width, auxiliary));
        }
        if (flag(&l)) l.inputs[6] = bias(&l, width);
        check_layer(&l, "rnn", 7, ARRAY(encoding, FLOAT32, FLOAT32), 2);
    }
}

TEST(svdf_matches) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        draft l = new_draft(seed, (arithmetic)(seed / 10));
        bool is_integer = l.kind == INTEGER;
        int64_t features = any_size(&l), width = any_size(&l);
        int64_t rank = random_between(&l.g->random, 1, 3);
        pnn_shape time = SHAPE(width * rank, random_between(&l.g->random, 1, 11));
        SET(&l, .name = "rank", .integer = rank);
        if (!is_integer) any_activation(&l);
        encoding memory = is_integer ? (encoding){PNN_INT16, 2e-4F, 0} : FLOAT32;
        l.inputs[0] = sequences(&l, features);
        l.inputs[1] = input(l.g, memory, SHAPE(l.batch, time.dims[0] * time.dims[1])).id;
        l.inputs[2] = weights(&l, SHAPE(width * rank, features));
        l.inputs[3] = is_integer ? words(&l, time, 5e-6F) : weights(&l, time);
        if (flag(&l)) l.inputs[4] = bias(&l, width);
        encoding results[] = {data_encoding(&l), memory};
        check_layer(&l, "svdf", 5, results, 2);
    }
}

TEST(rnn_in_reverse_sums_what_follows) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 3, 1));
    tensor start = constant(g, FLOAT32, SHAPE(1), ARRAY(float, 1000));
    tensor one = constant(g, FLOAT32, SHAPE(1, 1), ARRAY(float, 1));
    tensor y = result(g, FLOAT32);
    add_node(g, OPERANDS(y, result(g, FLOAT32)), OPERANDS(x, start, {0}, one, one),
             "rnn reverse=1");
    output(g, y);
    CHECK_ANSWER(g, ARRAY(float, 1, 10, 100), SHAPE(1, 3, 1), ARRAY(float, 1111, 1110, 1100));
}
