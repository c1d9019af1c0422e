/* Constants, and operators that only move elements. */
#include "formats/onnx/lower.h"

static void constant(pnn_onnx_node *node) {
    pnn_proto tensor = pnn_proto_child(pnn_onnx_attribute(node, "value"), ATTRIBUTE_TENSOR);
    if (tensor.data)
        node->outputs[0] = pnn_onnx_widen(node, pnn_onnx_read_tensor(node->scope->reader, tensor));
}

static void identity(pnn_onnx_node *node) { node->outputs[0] = node->inputs[0]; }

const pnn_onnx_operator pnn_onnx_movement[] = {
    {.origin = "Constant", .lower = constant},
    {"Identity", 1, identity},
    {0},
};
