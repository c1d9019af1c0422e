/* Operators that only move elements. */
#include "formats/tflite/lower.h"

static void concatenation(const pnn_tflite_node *node) {
    enum { AXIS = 0, ACTIVATION = 1 };
    pnn_attribute axis = {.name = "axis", .integer = pnn_flat_int32(node->options, AXIS, 0)};
    pnn_tflite_emit_activated(node, &axis, 1, ACTIVATION);
}

/* The shape is the second input if that is a vector, and otherwise is in the options. */
static void reshape(const pnn_tflite_node *node) {
    enum { NEW_SHAPE = 0 };
    pnn_tflite_tensor operand = pnn_tflite_input(node, 1);
    if (operand.id != PNN_NO_TENSOR &&
        (operand.info.shape.rank == 1 || operand.info.shape.rank == PNN_OPEN)) {
        pnn_tflite_emit(node, NULL, 0);
        return;
    }
    pnn_flat_vector dims = pnn_flat_scalars(node->options, NEW_SHAPE, sizeof(int32_t));
    /* Old converters wrote a scalar's shape as [0]. */
    if (dims.count == 1 && pnn_flat_int32_at(dims, 0) == 0) dims.count = 0;
    pnn_tensor_info info = {
        .size = sizeof info, .type = PNN_INT32, .shape = {1, {(int64_t)dims.count}}};
    pnn_tensor_id inputs[] = {
        pnn_tflite_input(node, 0).id,
        pnn_builder_constant(node->graph->builder, &info, dims.elements,
                             dims.count * sizeof(int32_t)),
    };
    pnn_tflite_node reshape = *node;
    reshape.spec.inputs = inputs;
    reshape.spec.input_count = PNN_COUNT(inputs);
    pnn_tflite_emit(&reshape, NULL, 0);
}

/* The inputs are the axis, then the tensor. */
static void split(const pnn_tflite_node *node) {
    pnn_tflite_tensor axis = pnn_tflite_input(node, 0);
    if (axis.info.type != PNN_INT32 || axis.bytes.count < sizeof(int32_t)) {
        pnn_tflite_refuse(node, "its axis is not an int32 constant");
        return;
    }
    pnn_tflite_node split = *node;
    split.spec.inputs++;
    split.spec.input_count--;
    pnn_attribute attribute = {.name = "axis", .integer = pnn_flat_int32_at(axis.bytes, 0)};
    pnn_tflite_emit(&split, &attribute, 1);
}

enum { OPTIONS_CONCATENATION = 10, OPTIONS_RESHAPE = 17 };

const pnn_tflite_operator pnn_tflite_movement[] = {
    {"CONCATENATION", "concatenate", OPTIONS_CONCATENATION, concatenation,
     "float32 int8 uint8 int32 int64"},
    {"PAD", "pad", OPTIONS_NONE, NULL, "float32 int8 uint8 int32 int64"},
    {"RESHAPE", "reshape", OPTIONS_RESHAPE, reshape, "float32 int8 uint8 int32 int64"},
    {"SHAPE", "shape", OPTIONS_NONE, NULL, "float32 int8 uint8 int32 int64"},
    {"SPLIT", "split", OPTIONS_NONE, split, "float32 int8 uint8 int32 int64"},
    {0},
};
