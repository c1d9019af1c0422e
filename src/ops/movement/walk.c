#include "ops/movement/walk.h"

void pnn_walk_add(pnn_walk *walk, int64_t size, size_t stride) {
    if (size == 1) return;
    int last = walk->rank - 1;
    if (last < 0 || walk->strides[last] != stride * (size_t)size) {
        last = walk->rank++;
        walk->sizes[last] = 1;
    }
    walk->sizes[last] *= (size_t)size;
    walk->strides[last] = stride;
}

size_t pnn_axis_stride(const pnn_shape *shape, int axis) {
    return pnn_span(shape, axis + 1, shape->rank);
}

pnn_cursor pnn_walk_seek(const pnn_walk *walk, size_t steps) {
    pnn_cursor cursor = {.offset = walk->offset};
    for (int axis = walk->rank - 1; axis >= 0 && steps > 0; axis--) {
        cursor.position[axis] = steps % walk->sizes[axis];
        cursor.offset += cursor.position[axis] * walk->strides[axis];
        steps /= walk->sizes[axis];
    }
    return cursor;
}

#define TRACER_ROW(name) {&pnn_op_##name, pnn_trace_##name},

static pnn_tracer *find_tracer(const pnn_node *node) {
    static const struct {
        const pnn_op *op;
        pnn_tracer *trace;
    } tracers[] = {PNN_WALKING_OPS(TRACER_ROW)};
    size_t row = 0;
    while (row + 1 < PNN_COUNT(tracers) && tracers[row].op != node->op) row++;
    return tracers[row].trace;
}

bool pnn_node_walks(const pnn_node *node) { return node->op->reference == pnn_follow_walk; }

pnn_status pnn_node_walk(const pnn_node *node, pnn_walk *walk, pnn_error *error) {
    walk->offset = 0;
    walk->rank = 0;
    return find_tracer(node)(node, &(pnn_shape){0}, walk, error);
}

pnn_status pnn_infer_walk(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = {0};
    PNN_TRY(find_tracer(node)(node, &shape, &(pnn_walk){0}, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

pnn_status pnn_follow_walk(const pnn_call *call) {
    pnn_walk walk;
    PNN_TRY(pnn_node_walk(call->node, &walk, call->error));
    pnn_cursor cursor = pnn_walk_seek(&walk, call->begin);
    for (size_t i = call->begin; i < call->end; i++) {
        pnn_move(call, i, call->inputs[0], cursor.offset, 1);
        pnn_walk_advance(&walk, &cursor);
    }
    return PNN_OK;
}
