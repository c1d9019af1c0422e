/* Weights that have a scale for each block of a row. */
#include "formats/tflite/lower/weighted.h"

enum { SCALES, ZERO_POINTS, BLOCK_SIZE, BLOCK_SHAPE };

static bool is_all_zeros(const pnn_tflite_node *node, pnn_tflite_tensor tensor) {
    if (!pnn_flat_spend(node->graph->file, tensor.bytes.count)) return false;
    for (size_t i = 0; i < tensor.bytes.count; i++)
        if (tensor.bytes.elements[i]) return false;
    return true;
}

/* The field's default is tensor 0, but writers that have no zero points also leave it out. */
static int32_t find_zero_points(const pnn_tflite_node *node, pnn_flat_table blocks,
                                const pnn_shape *scales) {
    if (pnn_flat_has(blocks, ZERO_POINTS)) return pnn_flat_int32(blocks, ZERO_POINTS, 0);
    pnn_tflite_declared first = pnn_tflite_declare(node->graph, 0);
    return pnn_flat_int32(blocks, SCALES, 0) != 0 &&
                   pnn_shape_elements(&first.info.shape) == pnn_shape_elements(scales) &&
                   pnn_tflite_stored_bytes(node->graph, &first).count
               ? 0
               : OMITTED_TENSOR;
}

/* A block's shape overrides its size. 0 unless the blocks lie along a row. */
static int32_t block_length(pnn_flat_table blocks) {
    pnn_flat_vector shape = pnn_flat_scalars(blocks, BLOCK_SHAPE, sizeof(int32_t));
    if (shape.count == 0) return pnn_flat_int32(blocks, BLOCK_SIZE, 0);
    return shape.count == 2 && pnn_flat_int32_at(shape, 0) == 1 ? pnn_flat_int32_at(shape, 1) : 0;
}

/* The scales are another tensor, whose own shape LiteRT ignores. */
pnn_tflite_tensor pnn_tflite_block_scales(const pnn_tflite_node *node, pnn_tflite_tensor weights) {
    pnn_flat_table blocks = weights.blocks;
    pnn_tflite_tensor scales = pnn_tflite_use(node->graph, pnn_flat_int32(blocks, SCALES, 0));
    pnn_tflite_tensor points =
        pnn_tflite_use(node->graph, find_zero_points(node, blocks, &scales.info.shape));
    if (points.seen && !(points.bytes.count && is_all_zeros(node, points))) {
        pnn_tflite_refuse(node, "its blockwise weights have zero points");
        return (pnn_tflite_tensor){0};
    }
    const pnn_shape *shape = &weights.info.shape;
    int32_t size = block_length(blocks);
    if (!weights.id || !scales.id || !scales.bytes.count || shape->rank != 2 || size < 1 ||
        shape->dims[1] % size != 0 ||
        pnn_shape_elements(shape) / size != pnn_shape_elements(&scales.info.shape)) {
        pnn_tflite_refuse(
            node, "its blockwise weights need a constant scale for each whole block of a row");
        return (pnn_tflite_tensor){0};
    }
    scales.info.shape = (pnn_shape){2, {shape->dims[0], shape->dims[1] / size}};
    scales.id = pnn_tflite_borrow(node->graph, &scales.info, scales.bytes);
    return scales;
}

static pnn_tensor_id compute(const pnn_tflite_node *node, const char *name, pnn_type type,
                             const pnn_tensor_id *inputs, size_t count) {
    return pnn_tflite_compute(node, name, inputs, count, (pnn_tensor_info){.type = type});
}

static pnn_tensor_id rows_of(const pnn_tflite_node *node, int64_t length) {
    return pnn_tflite_constant(node, PNN_INT64, (pnn_shape){1, {2}}, (int64_t[]){-1, length});
}

/* The table's rows at `indexes`, as float32, cut into rows of `length`. */
static pnn_tensor_id pick(const pnn_tflite_node *node, pnn_tflite_tensor table,
                          pnn_tensor_id indexes, int64_t length) {
    pnn_type type = table.info.type == PNN_INT4 ? PNN_INT8 : table.info.type;
    pnn_tensor_id rows = compute(node, "gather", type, PNN_TFLITE_IDS(table.id, indexes));
    rows = compute(node, "cast", PNN_FLOAT32, &rows, 1);
    return compute(node, "reshape", PNN_FLOAT32, PNN_TFLITE_IDS(rows, rows_of(node, length)));
}

void pnn_tflite_look_up_blocks(const pnn_tflite_node *node, pnn_tflite_tensor table,
                               pnn_tensor_id indexes) {
    pnn_tflite_tensor scales = pnn_tflite_block_scales(node, table);
    if (!scales.id) return;
    pnn_tensor_id values = pick(node, table, indexes, block_length(table.blocks));
    pnn_tensor_id factors = pick(node, scales, indexes, 1);
    pnn_tensor_id inputs[] = {
        compute(node, "multiply", PNN_FLOAT32, PNN_TFLITE_IDS(values, factors)),
        rows_of(node, table.info.shape.dims[1])};
    pnn_tflite_node last = pnn_tflite_rewire(node, "reshape", inputs, PNN_COUNT(inputs),
                                             node->spec.outputs, node->spec.output_count);
    pnn_tflite_emit(&last, NULL, 0);
}
