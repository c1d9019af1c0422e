/* Reads what the file declares of a tensor: its type, shape, quantisation and bytes. */
#include <inttypes.h>

#include "formats/tflite/schema.h"
#include "formats/tflite/subgraph.h"

/* By the schema's TensorType. */
static const struct {
    pnn_type type;
    bool integer;
    const char *obstacle;
    pnn_type widened; /* What a constant becomes, in place of the obstacle. */
} types[] = {
    [0] = {.type = PNN_FLOAT32},
    [1] = {.type = PNN_FLOAT16},
    [2] = {.type = PNN_INT32, .integer = true},
    [3] = {.type = PNN_UINT8, .integer = true},
    [4] = {.type = PNN_INT64, .integer = true},
    [5] = {.obstacle = "has type string"},
    [6] = {.type = PNN_BOOL},
    [7] = {.type = PNN_INT16, .integer = true},
    [8] = {.type = PNN_COMPLEX64},
    [9] = {.type = PNN_INT8, .integer = true},
    [10] = {.type = PNN_FLOAT64},
    [11] = {.obstacle = "has type complex128"},
    [12] = {.type = PNN_UINT64, .integer = true},
    [TYPE_RESOURCE] = {.obstacle = "has type resource"},
    [14] = {.obstacle = "has type variant"},
    [15] = {.type = PNN_UINT32, .integer = true},
    [16] = {.type = PNN_UINT16, .integer = true},
    [17] = {.type = PNN_INT4, .integer = true},
    [18] = {.type = PNN_BFLOAT16},
    [TYPE_INT2] = {.obstacle = "has type int2", .widened = PNN_INT4},
    [TYPE_UINT4] = {.obstacle = "has type uint4", .widened = PNN_UINT8},
    [21] = {.obstacle = "has type float8_e4m3fn"},
    [22] = {.obstacle = "has type float8_e5m2"},
};

static pnn_shape read_shape(const pnn_tflite_declared *tensor, size_t field) {
    pnn_flat_vector dims = pnn_flat_scalars(tensor->table, field, sizeof(int32_t));
    pnn_shape shape = {0};
    if (dims.count > PNN_MAX_RANK) {
        pnn_flat_fail(dims.buffer, PNN_LIMIT_EXCEEDED, "tensor %d has rank %zu; the limit is %d",
                      tensor->index, dims.count, PNN_MAX_RANK);
        return shape;
    }
    shape.rank = (int32_t)dims.count;
    for (size_t i = 0; i < dims.count; i++) {
        shape.dims[i] = pnn_flat_int32_at(dims, i);
        if (shape.dims[i] < PNN_OPEN)
            pnn_flat_fail(dims.buffer, PNN_BAD_MODEL, "tensor %d has a dimension of %" PRId64,
                          tensor->index, shape.dims[i]);
    }
    return shape;
}

/* The shape with those dimensions open that the file lets vary. */
static pnn_shape read_open_shape(const pnn_tflite_declared *tensor) {
    pnn_shape signature = read_shape(tensor, TENSOR_SHAPE_SIGNATURE);
    pnn_shape shape = tensor->info.shape;
    if (signature.rank != shape.rank) return shape;
    for (int32_t i = 0; i < shape.rank; i++)
        if (signature.dims[i] == PNN_OPEN) shape.dims[i] = PNN_OPEN;
    return shape;
}

static void read_quantization(pnn_tflite_subgraph *graph, pnn_tflite_declared *tensor) {
    pnn_flat_table table = pnn_flat_child(tensor->table, TENSOR_QUANTIZATION);
    uint8_t details = pnn_flat_uint8(table, QUANTIZATION_DETAILS_TYPE);
    if (details != DETAILS_NONE) {
        if (details == DETAILS_BLOCKWISE)
            tensor->blocks = pnn_flat_child(table, QUANTIZATION_DETAILS);
        if (!tensor->blocks.position) tensor->obstacle = "has multi-axis or custom quantisation";
        return;
    }
    pnn_flat_vector scales = pnn_flat_scalars(table, QUANTIZATION_SCALES, sizeof(float));
    pnn_flat_vector points = pnn_flat_scalars(table, QUANTIZATION_ZERO_POINTS, sizeof(int64_t));
    /* Some writers give plain integers a scale of 0. */
    if (scales.count == 0 || (scales.count == 1 && pnn_flat_float_at(scales, 0) == 0)) return;
    if (points.count > 1 && points.count != scales.count)
        pnn_flat_fail(graph->file, PNN_BAD_MODEL, "tensor %d has %zu scales but %zu zero points",
                      tensor->index, scales.count, points.count);
    float *scale_values = pnn_tflite_allocate(graph, scales.count, sizeof(float));
    int32_t *point_values = pnn_tflite_allocate(graph, scales.count, sizeof(int32_t));
    if (!scale_values || !point_values) return;
    for (size_t i = 0; i < scales.count; i++) {
        /* A single zero point serves every scale. */
        int64_t point = points.count ? pnn_flat_int64_at(points, points.count > 1 ? i : 0) : 0;
        if (point < INT32_MIN || point > INT32_MAX)
            pnn_flat_fail(graph->file, PNN_BAD_MODEL, "tensor %d has a zero point of %" PRId64,
                          tensor->index, point);
        scale_values[i] = pnn_flat_float_at(scales, i);
        point_values[i] = (int32_t)point;
    }
    /* Some converters gave a bias the axis of its filter. A vector has only one to mean. */
    bool has_axis = scales.count > 1 && tensor->info.shape.rank > 1;
    tensor->info.quantization = (pnn_quantization){
        .count = scales.count,
        .axis = has_axis ? pnn_flat_int32(table, QUANTIZATION_AXIS, 0) : 0,
        .scales = scale_values,
        .zero_points = point_values,
    };
}

pnn_flat_vector pnn_tflite_buffer_bytes(pnn_flat_table buffer) {
    pnn_flat_vector appended = pnn_flat_appended(buffer, BUFFER_OFFSET, BUFFER_SIZE);
    return appended.elements ? appended : pnn_flat_blob(buffer, BUFFER_DATA);
}

static pnn_flat_vector buffer_bytes(pnn_tflite_subgraph *graph, pnn_flat_table tensor) {
    /* Buffer 0 stands for none, and need not exist. */
    uint32_t number = pnn_flat_uint32(tensor, TENSOR_BUFFER);
    if (!number) return (pnn_flat_vector){.buffer = graph->file};
    return pnn_tflite_buffer_bytes(pnn_flat_table_at(graph->model->buffers, number, "buffer"));
}

/* A byte's lower half is two int2 or one uint4, which become one byte of the wider type. */
static uint8_t widen_half(uint8_t type, unsigned half) {
    if (type == TYPE_UINT4) return (uint8_t)half;
    unsigned pair = (half & 3) | (half & 12) << 2;
    return (uint8_t)(pair | (pair & 0x22) * 6);
}

pnn_flat_vector pnn_tflite_stored_bytes(pnn_tflite_subgraph *graph,
                                        const pnn_tflite_declared *tensor) {
    pnn_flat_vector bytes = buffer_bytes(graph, tensor->table);
    uint8_t type = pnn_flat_uint8(tensor->table, TENSOR_TYPE);
    if (!bytes.count || (type != TYPE_INT2 && type != TYPE_UINT4)) return bytes;
    size_t count = 2 * bytes.count;
    uint8_t *wide = pnn_flat_spend(graph->file, bytes.count)
                        ? pnn_builder_elements(graph->builder, count)
                        : NULL;
    if (!wide) return (pnn_flat_vector){.buffer = graph->file};
    for (size_t i = 0; i < count; i++)
        wide[i] = widen_half(type, bytes.elements[i / 2] >> (i % 2 * 4) & 15);
    return (pnn_flat_vector){graph->file, wide, count};
}

pnn_tflite_declared pnn_tflite_declare(pnn_tflite_subgraph *graph, int32_t index) {
    pnn_tflite_declared tensor = {.index = index, .info.size = sizeof tensor.info};
    tensor.table = pnn_flat_table_at(graph->tensors, (size_t)index, "tensor");
    tensor.blocks.buffer = graph->file;
    tensor.info.name = pnn_flat_string(tensor.table, TENSOR_NAME);
    tensor.info.shape = read_shape(&tensor, TENSOR_SHAPE);
    tensor.open_shape = read_open_shape(&tensor);
    tensor.has_rank = tensor.info.shape.rank || pnn_flat_uint8(tensor.table, TENSOR_HAS_RANK);
    uint8_t type = pnn_flat_uint8(tensor.table, TENSOR_TYPE);
    if (type >= PNN_COUNT(types)) {
        tensor.obstacle = "has a type that is newer than this reader";
    } else if (types[type].widened && buffer_bytes(graph, tensor.table).count) {
        tensor.info.type = types[type].widened;
        read_quantization(graph, &tensor);
    } else {
        tensor.info.type = types[type].type;
        tensor.obstacle = types[type].obstacle;
        if (types[type].integer) read_quantization(graph, &tensor);
    }
    return tensor;
}

pnn_tensor_info pnn_tflite_declaration(pnn_tflite_subgraph *graph, int32_t index) {
    return pnn_tflite_declare(graph, index).info;
}

pnn_shape pnn_tflite_saved_shape(const pnn_tflite_declared *tensor) {
    pnn_shape shape = tensor->info.shape;
    for (int32_t i = 0; i < shape.rank; i++)
        if (shape.dims[i] == PNN_OPEN) shape.dims[i] = 1;
    return shape;
}

pnn_shape pnn_tflite_computed_shape(const pnn_tflite_declared *tensor) {
    return tensor->has_rank ? tensor->open_shape : (pnn_shape){.rank = PNN_OPEN};
}
