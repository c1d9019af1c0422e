#include "ops/elementwise/broadcast.h"

/* With the attribute "leading", the first input lines up with the others' first axes. */
static pnn_shape lined_up_shape(const pnn_node *node, size_t input) {
    pnn_shape shape = pnn_input(node, input)->shape;
    const pnn_attribute *leading = pnn_node_attribute(node, "leading");
    for (size_t i = 1; input == 0 && leading && leading->integer && i < node->input_count; i++)
        while (shape.rank < pnn_input(node, i)->shape.rank) shape.dims[shape.rank++] = 1;
    return shape;
}

pnn_status pnn_infer_broadcast(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = lined_up_shape(node, 0);
    for (size_t i = 1; i < node->input_count; i++)
        PNN_TRY(pnn_broadcast_shapes(&shape, &pnn_input(node, i)->shape, &shape, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

pnn_broadcast pnn_node_broadcast(const pnn_node *node) {
    const pnn_shape *output = &pnn_output(node)->shape;
    size_t strides[PNN_MAX_BROADCAST_INPUTS][PNN_MAX_RANK] = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        pnn_shape shape = lined_up_shape(node, i);
        pnn_broadcast_strides(&shape, output, strides[i]);
    }
    pnn_broadcast walk = {0};
    for (int axis = 0; axis < PNN_MAX_RANK; axis++) walk.sizes[axis] = 1;
    for (int axis = output->rank - 1; axis >= 0; axis--) {
        if (output->dims[axis] == 1) continue;
        int last = walk.rank - 1;
        bool merges = last >= 0;
        for (size_t i = 0; merges && i < PNN_MAX_BROADCAST_INPUTS; i++)
            merges = strides[i][axis] == walk.strides[i][last] * walk.sizes[last];
        if (!merges) {
            last = walk.rank++;
            for (size_t i = 0; i < PNN_MAX_BROADCAST_INPUTS; i++)
                walk.strides[i][last] = strides[i][axis];
        }
        walk.sizes[last] *= (size_t)output->dims[axis];
    }
    return walk;
}
