/* Passes values across the edges of subgraphs and variables. */
#include "formats/tflite/lower.h"

static bool same_quantization(const pnn_quantization *a, const pnn_quantization *b) {
    if (a->count != b->count || a->axis != b->axis) return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->scales[i] != b->scales[i] || a->zero_points[i] != b->zero_points[i]) return false;
    return true;
}

pnn_tensor_id pnn_tflite_relabel(const pnn_tflite_node *node, const pnn_tflite_tensor *tensor,
                                 const pnn_tensor_info *like) {
    if (tensor->info.type != like->type) {
        pnn_flat_fail(node->graph->file, PNN_BAD_MODEL, "node %zu (%s): it passes %s as %s",
                      node->spec.origin_index, node->spec.origin, pnn_type_name(tensor->info.type),
                      pnn_type_name(like->type));
        return PNN_NO_TENSOR;
    }
    if (same_quantization(&tensor->info.quantization, &like->quantization)) return tensor->id;
    if (tensor->bytes.count) {
        pnn_tensor_info info = tensor->info;
        info.quantization = like->quantization;
        return pnn_tflite_borrow(node->graph, &info, tensor->bytes);
    }
    pnn_tensor_id result = pnn_tflite_temporary(node, like);
    pnn_tflite_node view = pnn_tflite_rewire(node, "identity", &tensor->id, 1, &result, 1);
    pnn_tflite_emit(&view, NULL, 0);
    return result;
}

void pnn_tflite_bind(const pnn_tflite_node *node, pnn_tflite_subgraph *graph, int32_t index,
                     const pnn_tflite_tensor *value) {
    pnn_tflite_tensor *state = pnn_tflite_state(graph, index);
    if (!state) return;
    pnn_tflite_declared declared = pnn_tflite_declare(graph, index);
    pnn_tflite_tensor bound = *value;
    bound.id = pnn_tflite_relabel(node, value, &declared.info);
    bound.info = declared.info;
    bound.info.shape =
        value->bytes.count ? value->info.shape : pnn_tflite_computed_shape(&declared);
    bound.seen = true;
    bound.obstacle = declared.obstacle;
    bound.blocks = declared.blocks;
    bound.storage = NULL;
    *state = bound;
}
