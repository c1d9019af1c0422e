/* The lowerings that transformer.c lists and its other files define, and what those share. */
#ifndef PNN_FORMATS_ONNX_LOWER_TRANSFORMER_H
#define PNN_FORMATS_ONNX_LOWER_TRANSFORMER_H

#include <inttypes.h>

#include "formats/onnx/lower.h"
#include "graph/types.h"

pnn_onnx_lowering pnn_onnx_attention, pnn_onnx_causal_convolution, pnn_onnx_linear_attention,
    pnn_onnx_rotary_embedding;

static inline pnn_onnx_value size_of(pnn_onnx_node *node, pnn_onnx_value value, int64_t axis) {
    return pnn_onnx_sizes(node, value, axis, axis == -1 ? PNN_ONNX_END : axis + 1);
}

static inline int64_t count_of(pnn_onnx_node *node, const char *name, int64_t fallback) {
    int64_t count = pnn_onnx_integer(node, name, fallback);
    if (count >= 1 && count <= PNN_MAX_DIMENSION) return count;
    pnn_onnx_reject(node, "%s is %" PRId64 ", and must be from 1 to %d", name, count,
                    PNN_MAX_DIMENSION);
    return 1;
}

/* From [batch, length, heads * size] to [batch, length, heads, size]. */
static inline pnn_onnx_value split_heads(pnn_onnx_node *node, pnn_onnx_value value, int64_t count) {
    pnn_onnx_value parts = INTEGERS(node, count);
    pnn_onnx_value size = APPLY(node, "divide", size_of(node, value, -1), parts);
    return APPLY(node, "reshape", value,
                 JOIN(node, 0, pnn_onnx_sizes(node, value, 0, -1), parts, size));
}

static inline pnn_onnx_value merge_last_axes(pnn_onnx_node *node, pnn_onnx_value value) {
    pnn_onnx_value count = size_of(node, value, -2);
    pnn_onnx_value size = APPLY(node, "multiply", count, size_of(node, value, -1));
    return APPLY(node, "reshape", value, JOIN(node, 0, pnn_onnx_sizes(node, value, 0, -2), size));
}

#endif
