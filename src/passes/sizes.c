#include "passes/sizes.h"

#include "ops/movement/walk.h"
#include "passes/match.h"

enum { MOST_TRACED_TENSORS = 64 };

static bool append(pnn_sizes *sizes, pnn_size size) {
    if (sizes->count == PNN_MAX_RANK) return false;
    sizes->items[sizes->count++] = size;
    return true;
}

static bool trace(const pnn_tensor *tensor, pnn_sizes *sizes, int *budget);

static bool follow_walk(const pnn_node *node, const pnn_sizes *source, pnn_sizes *sizes) {
    for (size_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data) return false;
    size_t count = pnn_tensor_elements(node->outputs[0]);
    pnn_walk walk;
    if (pnn_node_walk(node, &walk, NULL) != PNN_OK) return false;
    for (size_t i = 0; i < count; i++) {
        size_t place = pnn_walk_seek(&walk, i).offset;
        if (place >= source->count || !append(sizes, source->items[place])) return false;
    }
    return true;
}

static bool follow_gather(const pnn_node *node, const pnn_sizes *source, pnn_sizes *sizes) {
    if (!node->inputs[1]->data) return false;
    int64_t count = (int64_t)source->count;
    for (size_t i = 0; i < pnn_tensor_elements(node->inputs[1]); i++) {
        int64_t place = pnn_shape_operand(node, 1, i);
        if (place < 0 && pnn_node_integer(node, "negative_indexes")) place += count;
        if (place < 0 || place >= count || !append(sizes, source->items[place])) return false;
    }
    return true;
}

static bool trace_node(const pnn_node *node, pnn_sizes *sizes, int *budget) {
    bool traced = true;
    if (node->op == &pnn_op_shape) {
        for (int axis = 0; axis < pnn_input(node, 0)->shape.rank; axis++)
            traced = traced && append(sizes, pnn_size_of(node->inputs[0], axis));
        return traced;
    }
    if (node->op == &pnn_op_concatenate || node->op == &pnn_op_stack) {
        for (size_t i = 0; traced && i < node->input_count; i++)
            traced = trace(node->inputs[i], sizes, budget);
        return traced;
    }
    if (node->op->flags & PNN_OP_VIEW || node->op == &pnn_op_cast)
        return trace(node->inputs[0], sizes, budget);
    bool gathers = node->op == &pnn_op_gather && pnn_is_index_type(pnn_input(node, 1)->type);
    pnn_sizes source = {0};
    if (!(gathers || pnn_node_walks(node)) || !trace(node->inputs[0], &source, budget))
        return false;
    return gathers ? follow_gather(node, &source, sizes) : follow_walk(node, &source, sizes);
}

/* Adds to `sizes`. Only numbers that fit int32 are traced, so that casts change nothing. */
static bool trace(const pnn_tensor *tensor, pnn_sizes *sizes, int *budget) {
    const pnn_tensor_info *info = &tensor->info;
    if (--*budget < 0 || !pnn_is_index_type(info->type) || info->quantization.count ||
        pnn_shape_is_open(&info->shape) || info->shape.rank > 1 ||
        pnn_tensor_elements(tensor) > PNN_MAX_RANK)
        return false;
    size_t end = sizes->count + pnn_tensor_elements(tensor);
    if (!tensor->data) {
        const pnn_node *node = pnn_any_writer(tensor);
        return node && trace_node(node, sizes, budget) && sizes->count == end;
    }
    for (size_t i = 0; sizes->count < end; i++) {
        int64_t number = pnn_load_integer(info->type, tensor->data, i);
        if (number < INT32_MIN || number > INT32_MAX || !append(sizes, (pnn_size){NULL, number}))
            return false;
    }
    return true;
}

bool pnn_trace_sizes(const pnn_tensor *tensor, pnn_sizes *sizes) {
    int budget = MOST_TRACED_TENSORS;
    *sizes = (pnn_sizes){0};
    return trace(tensor, sizes, &budget);
}
