/* Recurrent layers. Each direction becomes a node. */
#include "formats/onnx/lower.h"
#include "ops/recurrent/lstm.h"
#include "ops/recurrent/rnn.h"

enum { INPUT, WEIGHTS, RECURRENT_WEIGHTS, BIASES, LENGTHS, STATE, CELL, PEEPHOLES, INPUTS };
enum { MOST_OUTPUTS = 3 };

/* The node's operands, with only this direction's share of each. */
typedef struct direction {
    pnn_onnx_value inputs[INPUTS];
    pnn_onnx_value outputs[MOST_OUTPUTS];
    bool is_batch_major;
    bool is_reversed;
    const char *activation;
} direction;

typedef struct layer_kind {
    void (*lower)(const pnn_onnx_node *node, const direction *way);
    size_t states;
    size_t activations; /* For each direction. Where there are several, the first is the gates'. */
} layer_kind;

/* Equal parts, by "split" or "unstack". Those of a value that is left out are left out. */
static void divide(const pnn_onnx_node *node, const char *name, int64_t axis, pnn_onnx_value value,
                   pnn_onnx_value *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        parts[i] = value.id ? pnn_onnx_temporary(node, value.type) : value;
    if (value.id)
        pnn_onnx_emit(node, name, ATTRIBUTES({.name = "axis", .integer = axis}), &value, 1, parts,
                      count);
}

static pnn_onnx_value summed_biases(const pnn_onnx_node *node, const direction *way) {
    if (!way->inputs[BIASES].id) return way->inputs[BIASES];
    pnn_onnx_value halves[2];
    divide(node, "split", 0, way->inputs[BIASES], halves, 2);
    return APPLY(node, "add", halves[0], halves[1]);
}

/* clang-format off */
#define SHARED_ATTRIBUTES(way)                                                                     \
    {.name = "time_major", .integer = !(way)->is_batch_major},                                     \
    {.name = "reverse", .integer = (way)->is_reversed},                                            \
    {.name = "activation", .text = (way)->activation}
/* clang-format on */

static void rnn_direction(const pnn_onnx_node *node, const direction *way) {
    pnn_onnx_value inputs[PNN_RNN_OPERANDS] = {
        [PNN_RNN_INPUT] = way->inputs[INPUT],
        [PNN_RNN_STATE] = way->inputs[STATE],
        [PNN_RNN_WEIGHTS] = way->inputs[WEIGHTS],
        [PNN_RNN_RECURRENT_WEIGHTS] = way->inputs[RECURRENT_WEIGHTS],
        [PNN_RNN_BIAS] = summed_biases(node, way),
        [PNN_RNN_LENGTHS] = way->inputs[LENGTHS],
    };
    pnn_onnx_emit(node, "rnn", ATTRIBUTES(SHARED_ATTRIBUTES(way)), inputs, PNN_COUNT(inputs),
                  way->outputs, 2);
}

static void gru_direction(const pnn_onnx_node *node, const direction *way) {
    pnn_onnx_value biases[2];
    divide(node, "split", 0, way->inputs[BIASES], biases, 2);
    bool resets_after = pnn_onnx_integer(node, "linear_before_reset", 0);
    pnn_onnx_emit(
        node, "gru",
        ATTRIBUTES(SHARED_ATTRIBUTES(way), {.name = "reset_after", .integer = resets_after}),
        VALUES(way->inputs[INPUT], way->inputs[STATE], way->inputs[WEIGHTS],
               way->inputs[RECURRENT_WEIGHTS], biases[0], biases[1], way->inputs[LENGTHS]),
        way->outputs, 2);
}

/* With `input_forget`, the forget gate is 1 - logistic(the input gate's sum), which is the logistic
 * of minus that sum. `lstm` then derives the input gate from it. */
static void place_gates(const pnn_onnx_node *node, pnn_onnx_value joined, size_t count,
                        pnn_onnx_value *gates) {
    static const size_t order[] = {PNN_INPUT_GATE, PNN_OUTPUT_GATE, PNN_FORGET_GATE,
                                   PNN_CANDIDATE_GATE};
    pnn_onnx_value parts[PNN_GATES];
    divide(node, "split", 0, joined, parts, count);
    for (size_t i = 0; i < count; i++) gates[order[i]] = parts[i];
    if (!joined.id || !pnn_onnx_integer(node, "input_forget", 0)) return;
    gates[PNN_FORGET_GATE] = APPLY(node, "negate", gates[PNN_INPUT_GATE]);
    gates[PNN_INPUT_GATE] = (pnn_onnx_value){0};
}

static void lstm_direction(const pnn_onnx_node *node, const direction *way) {
    pnn_onnx_value inputs[PNN_LSTM_OPERANDS] = {
        [PNN_LSTM_INPUT] = way->inputs[INPUT],
        [PNN_LSTM_STATE] = way->inputs[STATE],
        [PNN_LSTM_CELL] = way->inputs[CELL],
        [PNN_LSTM_LENGTHS] = way->inputs[LENGTHS],
    };
    place_gates(node, way->inputs[WEIGHTS], PNN_GATES, &inputs[PNN_LSTM_WEIGHTS]);
    place_gates(node, way->inputs[RECURRENT_WEIGHTS], PNN_GATES,
                &inputs[PNN_LSTM_RECURRENT_WEIGHTS]);
    place_gates(node, summed_biases(node, way), PNN_GATES, &inputs[PNN_LSTM_BIASES]);
    place_gates(node, way->inputs[PEEPHOLES], PNN_GATES - 1, &inputs[PNN_LSTM_PEEPHOLES]);
    pnn_onnx_emit(node, "lstm", ATTRIBUTES(SHARED_ATTRIBUTES(way)), inputs, PNN_COUNT(inputs),
                  way->outputs, 3);
}

/* Takes one direction's activations from the front of `names`. */
static const char *read_activation(pnn_onnx_node *node, pnn_proto *names, size_t count) {
    const char *chosen = "tanh";
    pnn_proto name;
    for (size_t i = 0; i < count && pnn_proto_next_item(names, ATTRIBUTE_TEXTS, &name); i++) {
        const char *found = pnn_proto_is(name, "Sigmoid") ? "logistic"
                            : pnn_proto_is(name, "Tanh")  ? "tanh"
                            : pnn_proto_is(name, "Relu")  ? "relu"
                                                          : "";
        const char *required = i == 2 ? chosen : i == 0 && count > 1 ? "logistic" : found;
        if (!*found || strcmp(found, required) != 0)
            pnn_onnx_refuse(node, "%.*s is not supported as activation %zu", PNN_PROTO_TEXT(name),
                            i);
        chosen = found;
    }
    return chosen;
}

/* For one direction. */
static pnn_onnx_value zero_state(const pnn_onnx_node *node, bool is_batch_major) {
    pnn_onnx_value batch =
        pnn_onnx_sizes(node, node->inputs[INPUT], !is_batch_major, !is_batch_major + 1);
    pnn_onnx_value width = pnn_onnx_sizes(node, node->inputs[RECURRENT_WEIGHTS], 2, 3);
    pnn_onnx_value shape = JOIN(node, 0, batch, width);
    return APPLY(node, "broadcast", pnn_onnx_scalar(node, node->inputs[INPUT].type, 0), shape);
}

static void share_inputs(const pnn_onnx_node *node, const layer_kind *kind, direction *ways,
                         size_t count) {
    bool is_batch_major = ways[0].is_batch_major;
    for (size_t input = 0; input < INPUTS; input++) {
        bool is_state = input >= STATE && input < STATE + kind->states;
        pnn_onnx_value shares[2] = {node->inputs[input], node->inputs[input]};
        if (is_state && !node->inputs[input].id)
            shares[0] = shares[1] = zero_state(node, is_batch_major);
        else if (input != INPUT && input != LENGTHS)
            divide(node, "unstack", is_state && is_batch_major, node->inputs[input], shares, count);
        for (size_t i = 0; i < count; i++) ways[i].inputs[input] = shares[i];
    }
}

static void layer(pnn_onnx_node *node, const layer_kind *kind) {
    enum { FORWARD, REVERSE, BOTH };
    int directions = CHOICE(node, "direction", "forward", "reverse", "bidirectional");
    size_t count = directions == BOTH ? 2 : 1;
    if (pnn_onnx_has(node, "clip")) pnn_onnx_refuse(node, "clip is not supported");
    pnn_proto names = pnn_onnx_attribute(node, "activations");
    direction ways[2];
    for (size_t i = 0; i < count; i++)
        ways[i] = (direction){.is_batch_major = pnn_onnx_integer(node, "layout", 0),
                              .is_reversed = directions == REVERSE || i == 1,
                              .activation = read_activation(node, &names, kind->activations)};
    share_inputs(node, kind, ways, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t output = 0; output <= kind->states; output++)
            ways[i].outputs[output] = pnn_onnx_temporary(node, node->inputs[INPUT].type);
        kind->lower(node, &ways[i]);
    }
    for (size_t output = 0; output <= kind->states; output++) {
        if (!pnn_onnx_wants(node, output)) continue;
        int64_t axis = ways[0].is_batch_major + (output == 0);
        node->outputs[output] =
            count == 1 ? APPLY(node, "expand_dims", ways[0].outputs[output], INTEGERS(node, axis))
                       : APPLY_WITH(node, "stack", ATTRIBUTES({.name = "axis", .integer = axis}),
                                    ways[0].outputs[output], ways[1].outputs[output]);
    }
}

static void gru(pnn_onnx_node *node) { layer(node, &(layer_kind){gru_direction, 1, 2}); }
static void lstm(pnn_onnx_node *node) { layer(node, &(layer_kind){lstm_direction, 2, 3}); }
static void rnn(pnn_onnx_node *node) { layer(node, &(layer_kind){rnn_direction, 1, 1}); }

const pnn_onnx_operator pnn_onnx_recurrent[] = {
    {"GRU", 3, gru, NULL, 0},
    {"LSTM", 3, lstm, NULL, 0},
    {"RNN", 3, rnn, NULL, 0},
    {0},
};
