/* Locality-sensitive hashing: each bit is the sign of a weighted sum of the hashes of the rows. */
#include <string.h>

#include "ops/operands.h"
#include "ops/search/fingerprint.h"

enum { SEEDS, INPUT, WEIGHTS };

static const pnn_attribute_rule rules[] = {PNN_FLAG_RULE("packed"), {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    const pnn_shape *seeds = &pnn_input(node, SEEDS)->shape;
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    PNN_TRY(pnn_require_rank(node, SEEDS, 2, error));
    if (input->rank == 0) return pnn_fail(error, PNN_BAD_MODEL, "the input is a scalar");
    if (pnn_node_input(node, WEIGHTS))
        PNN_TRY(pnn_require_shape(node, WEIGHTS, "the weights", (pnn_shape){1, {input->dims[0]}},
                                  error));
    bool packed = pnn_node_integer(node, "packed");
    int64_t functions = seeds->dims[0], bits = seeds->dims[1];
    if (packed && bits != PNN_OPEN && (bits > 32 || functions > INT64_C(1) << (32 - bits)))
        return pnn_fail(error, PNN_BAD_MODEL, "the buckets of seeds %s do not fit in 32 bits",
                        pnn_shape_text(seeds).text);
    pnn_output(node)->shape = (pnn_shape){1, {packed ? functions : pnn_shape_elements(seeds)}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (pnn_input(node, SEEDS)->type != PNN_FLOAT32 ||
        (pnn_node_input(node, WEIGHTS) && pnn_input(node, WEIGHTS)->type != PNN_FLOAT32))
        return "the seeds and the weights must be float32";
    if (pnn_input(node, INPUT)->type == PNN_TYPE_UNKNOWN) return "the input's type is unknown";
    return pnn_output(node)->type == PNN_INT32 ? NULL : "the output must be int32";
}

static size_t count_rows(const pnn_node *node) {
    return (size_t)pnn_input(node, INPUT)->shape.dims[0];
}

static size_t bits_per_output(const pnn_node *node) {
    return pnn_node_integer(node, "packed") ? (size_t)pnn_input(node, SEEDS)->shape.dims[1] : 1;
}

/* A key is a seed followed by a row. */
static size_t key_bytes(const pnn_node *node) {
    return sizeof(float) + pnn_tensor_bytes(node->inputs[INPUT]) / pnn_max(count_rows(node), 1);
}

static uint64_t depth(const pnn_node *node) {
    return pnn_multiply_sizes(bits_per_output(node) * count_rows(node), key_bytes(node));
}

static bool project(const pnn_call *call, const float *seed) {
    const float *weights = call->inputs[WEIGHTS];
    const uint8_t *rows = call->inputs[INPUT];
    size_t length = key_bytes(call->node), row_bytes = length - sizeof *seed;
    uint8_t *key = memcpy(call->scratch, seed, sizeof *seed);
    double sum = 0;
    /* Empty rows without weights all add the same, so one gives the sign. */
    size_t count = pnn_min(count_rows(call->node), row_bytes || weights ? SIZE_MAX : 1);
    for (size_t row = 0; row < count; row++) {
        if (row_bytes) memcpy(key + sizeof *seed, rows + row * row_bytes, row_bytes);
        sum += (double)(int64_t)pnn_fingerprint(key, length) * (weights ? weights[row] : 1);
    }
    return sum > 0;
}

static pnn_status hash_projection(const pnn_call *call) {
    const float *seeds = call->inputs[SEEDS];
    size_t bits = bits_per_output(call->node);
    bool packed = pnn_node_integer(call->node, "packed");
    for (size_t i = call->begin; i < call->end; i++) {
        /* A function's number goes above its bits, so that no two functions share a bucket. */
        uint32_t bucket = packed ? (uint32_t)i : 0;
        for (size_t bit = 0; bit < bits; bit++)
            bucket = bucket << 1 | project(call, &seeds[i * bits + bit]);
        ((uint32_t *)call->outputs[0])[i] = bucket;
    }
    return PNN_OK;
}

const pnn_op pnn_op_hash_projection = {
    .name = "hash_projection",
    .required_inputs = 2,
    .optional_inputs = 1,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = hash_projection,
    .scratch = key_bytes,
    .depth = depth,
};
