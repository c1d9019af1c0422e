#include "ops/rules.h"

enum { INPUT, BOUNDARIES };

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, BOUNDARIES, 1, error));
    return pnn_infer_same_shape(node, error);
}

static const char *check(const pnn_node *node) {
    pnn_type type = pnn_input(node, INPUT)->type;
    if (type != PNN_FLOAT32 && type != PNN_FLOAT64 && !pnn_is_index_type(type))
        return "it takes float32, float64, int32 or int64";
    if (pnn_input(node, BOUNDARIES)->type != PNN_FLOAT32) return "the boundaries must be float32";
    return pnn_is_index_type(pnn_output(node)->type) ? NULL : "the output must be int32 or int64";
}

/* An integer is rounded to the boundaries' type. */
static double load(pnn_type type, const void *data, size_t index) {
    if (type == PNN_FLOAT64) return ((const double *)data)[index];
    if (type == PNN_FLOAT32) return ((const float *)data)[index];
    return (float)pnn_load_integer(type, data, index);
}

static pnn_status bucketize(const pnn_call *call) {
    const pnn_node *node = call->node;
    const float *boundaries = call->inputs[BOUNDARIES];
    size_t count = pnn_tensor_elements(node->inputs[BOUNDARIES]);
    for (size_t i = call->begin; i < call->end; i++) {
        double value = load(pnn_input(node, INPUT)->type, call->inputs[INPUT], i);
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (value < boundaries[middle])
                high = middle;
            else
                low = middle + 1;
        }
        pnn_store_integer(pnn_output(node)->type, call->outputs[0], i, (int64_t)low);
    }
    return PNN_OK;
}

const pnn_op pnn_op_bucketize = {
    .name = "bucketize",
    .required_inputs = 2,
    .infer = infer,
    .check = check,
    .reference = bucketize,
};
