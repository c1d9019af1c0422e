/* Turns the file's tensors into the builder's. */
#include <inttypes.h>

#include "formats/tflite/schema.h"
#include "formats/tflite/subgraph.h"

/* By the schema's TensorType. */
static const struct {
    pnn_type type;
    bool integer;
    const char *obstacle;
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
    [13] = {.obstacle = "has type resource"},
    [14] = {.obstacle = "has type variant"},
    [15] = {.type = PNN_UINT32, .integer = true},
    [16] = {.type = PNN_UINT16, .integer = true},
    [17] = {.type = PNN_INT4, .integer = true},
    [18] = {.obstacle = "has type bfloat16"},
    [19] = {.obstacle = "has type int2"},
    [20] = {.obstacle = "has type uint4"},
    [21] = {.obstacle = "has type float8_e4m3fn"},
    [22] = {.obstacle = "has type float8_e5m2"},
};

/* A tensor as the file declares it. */
typedef struct declaration {
    int32_t index;
    pnn_flat_table table;
    pnn_tensor_info info; /* With the dimensions that the file was saved with. */
    const char *obstacle;
} declaration;

void *pnn_tflite_allocate(pnn_tflite_subgraph *graph, size_t count, size_t size) {
    if (graph->file->status != PNN_OK) return NULL;
    void *memory = pnn_builder_temporary(graph->builder, count ? count : 1, size);
    if (!memory) pnn_flat_fail(graph->file, PNN_OUT_OF_MEMORY, "out of memory");
    return memory;
}

static pnn_shape read_shape(const declaration *tensor, size_t field) {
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
static pnn_shape read_open_shape(const declaration *tensor) {
    pnn_shape signature = read_shape(tensor, TENSOR_SHAPE_SIGNATURE);
    pnn_shape shape = tensor->info.shape;
    if (signature.rank != shape.rank) return shape;
    for (int32_t i = 0; i < shape.rank; i++)
        if (signature.dims[i] == PNN_OPEN) shape.dims[i] = PNN_OPEN;
    return shape;
}

static void read_quantization(pnn_tflite_subgraph *graph, declaration *tensor) {
    pnn_flat_table table = pnn_flat_child(tensor->table, TENSOR_QUANTIZATION);
    if (pnn_flat_uint8(table, QUANTIZATION_DETAILS_TYPE)) {
        tensor->obstacle = "has blockwise, multi-axis or custom quantisation";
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

static declaration read_declaration(pnn_tflite_subgraph *graph, int32_t index) {
    declaration tensor = {.index = index, .info.size = sizeof tensor.info};
    tensor.table = pnn_flat_table_at(graph->tensors, (size_t)index, "tensor");
    tensor.info.name = pnn_flat_string(tensor.table, TENSOR_NAME);
    tensor.info.shape = read_shape(&tensor, TENSOR_SHAPE);
    uint8_t type = pnn_flat_uint8(tensor.table, TENSOR_TYPE);
    if (type < PNN_COUNT(types)) {
        tensor.info.type = types[type].type;
        tensor.obstacle = types[type].obstacle;
        if (types[type].integer) read_quantization(graph, &tensor);
    } else {
        tensor.obstacle = "has a type that is newer than this reader";
    }
    if (pnn_flat_has(tensor.table, TENSOR_SPARSITY)) tensor.obstacle = "is sparse";
    if (pnn_flat_uint8(tensor.table, TENSOR_IS_VARIABLE)) tensor.obstacle = "is a variable";
    return tensor;
}

/* NULL, and a failure, if there is no such tensor. */
static pnn_tflite_tensor *find_state(pnn_tflite_subgraph *graph, int32_t index) {
    if (index >= 0 && (size_t)index < graph->tensors.count) return &graph->states[index];
    pnn_flat_fail(graph->file, PNN_BAD_MODEL, "the file refers to tensor %d, but has only %zu",
                  index, graph->tensors.count);
    return NULL;
}

/* Records the tensor's one definition: as an input, a constant or a node's result. */
static pnn_tflite_tensor *define(pnn_tflite_subgraph *graph, int32_t index, declaration *tensor) {
    pnn_tflite_tensor *state = find_state(graph, index);
    if (!state) return NULL;
    if (state->id != PNN_NO_TENSOR)
        pnn_flat_fail(graph->file, PNN_BAD_MODEL, "tensor %d is given a value twice", index);
    *tensor = read_declaration(graph, index);
    *state = (pnn_tflite_tensor){.info = tensor->info, .seen = true, .obstacle = tensor->obstacle};
    return graph->file->status == PNN_OK ? state : NULL;
}

void pnn_tflite_add_input(pnn_tflite_subgraph *graph, int32_t index, const char *name) {
    declaration tensor;
    pnn_tflite_tensor *state = define(graph, index, &tensor);
    if (!state) return;
    pnn_shape saved = tensor.info.shape;
    for (int32_t i = 0; i < saved.rank; i++)
        if (saved.dims[i] == PNN_OPEN) saved.dims[i] = 1;
    tensor.info.shape = read_open_shape(&tensor);
    tensor.info.default_shape = &saved;
    if (name) tensor.info.name = name;
    state->id = pnn_builder_input(graph->builder, &tensor.info);
}

static pnn_tensor_id add_computed(pnn_tflite_subgraph *graph, declaration *tensor) {
    tensor->info.shape = read_open_shape(tensor);
    /* No dimensions may mean a scalar, or that the converter did not know. */
    if (tensor->info.shape.rank == 0 && !pnn_flat_uint8(tensor->table, TENSOR_HAS_RANK))
        tensor->info.shape.rank = PNN_OPEN;
    return pnn_builder_tensor(graph->builder, &tensor->info);
}

pnn_tflite_tensor pnn_tflite_write(pnn_tflite_subgraph *graph, int32_t index) {
    declaration tensor;
    pnn_tflite_tensor *state = index == OMITTED_TENSOR ? NULL : define(graph, index, &tensor);
    if (!state) return (pnn_tflite_tensor){0};
    state->id = add_computed(graph, &tensor);
    state->info.shape.rank = tensor.info.shape.rank;
    return *state;
}

pnn_tensor_info pnn_tflite_declaration(pnn_tflite_subgraph *graph, int32_t index) {
    return read_declaration(graph, index).info;
}

pnn_tensor_id pnn_tflite_add_like(pnn_tflite_subgraph *graph, int32_t index) {
    declaration tensor = read_declaration(graph, index);
    return add_computed(graph, &tensor);
}

static void add_constant(pnn_tflite_subgraph *graph, int32_t index) {
    declaration tensor;
    pnn_tflite_tensor *state = define(graph, index, &tensor);
    if (!state || state->obstacle) return;
    /* Buffer 0 stands for none, and need not exist. */
    uint32_t number = pnn_flat_uint32(tensor.table, TENSOR_BUFFER);
    pnn_flat_table buffer = {.buffer = graph->file};
    if (number) buffer = pnn_flat_table_at(graph->buffers, number, "buffer");
    /* An offset of 1 is a writer's placeholder. */
    if (pnn_flat_uint64(buffer, BUFFER_OFFSET) > 1 ||
        pnn_flat_uint32(tensor.table, TENSOR_EXTERNAL_BUFFER)) {
        state->obstacle = "is stored outside the FlatBuffer";
        return;
    }
    pnn_flat_vector bytes = pnn_flat_blob(buffer, BUFFER_DATA);
    if (bytes.count == 0 && pnn_shape_elements(&tensor.info.shape) != 0) {
        state->obstacle = "is not an input, a constant or the result of an earlier node";
        return;
    }
    /* The builder copies what is misaligned, once for each tensor that shares it. */
    bool aligned = (uintptr_t)bytes.elements % pnn_type_size(state->info.type) == 0;
    if (!aligned && !pnn_flat_spend(graph->file, bytes.count)) return;
    state->bytes = bytes;
    state->id = pnn_builder_borrow(graph->builder, &tensor.info, bytes.elements, bytes.count);
}

pnn_tflite_tensor pnn_tflite_use(pnn_tflite_subgraph *graph, int32_t index) {
    pnn_tflite_tensor *state = index == OMITTED_TENSOR ? NULL : find_state(graph, index);
    if (!state) return (pnn_tflite_tensor){0};
    if (!state->seen) add_constant(graph, index);
    return *state;
}
