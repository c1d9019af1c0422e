/* By Gaussian elimination with partial pivoting, in float64. */
#include "ops/reduction/combine.h"

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    int rank = input->rank;
    if (rank < 2 || !pnn_dims_agree(input->dims[rank - 2], input->dims[rank - 1]))
        return pnn_fail(error, PNN_BAD_MODEL, "%s does not hold square matrices",
                        pnn_shape_text(input).text);
    pnn_shape output = {.rank = rank - 2};
    for (int axis = 0; axis < output.rank; axis++) output.dims[axis] = input->dims[axis];
    pnn_output(node)->shape = output;
    return PNN_OK;
}

static size_t side_of(const pnn_node *node) {
    const pnn_shape *shape = &pnn_input(node, 0)->shape;
    return (size_t)shape->dims[shape->rank - 1];
}

static size_t scratch(const pnn_node *node) {
    return pnn_tensor_elements(node->inputs[0]) ? side_of(node) * side_of(node) * sizeof(double)
                                                : 0;
}

static uint64_t depth(const pnn_node *node) {
    uint64_t side = pnn_min(side_of(node), 1 << 20);
    return side * side * side / 3;
}

static void swap_rows(double *first, double *second, size_t side) {
    for (size_t i = 0; i < side; i++) {
        double kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

static double eliminate(double *matrix, size_t side) {
    double product = 1;
    for (size_t column = 0; column < side; column++) {
        double *top = matrix + column * side, *end = matrix + side * side, *pivot = top;
        for (double *row = top + side; row < end; row += side)
            if (fabs(row[column]) > fabs(pivot[column]) || isnan(row[column])) pivot = row;
        if (pivot != top) {
            swap_rows(top, pivot, side);
            product = -product;
        }
        product *= top[column];
        if (top[column] == 0) continue;
        for (double *row = top + side; row < end; row += side) {
            double factor = row[column] / top[column];
            for (size_t i = column + 1; i < side; i++) row[i] -= factor * top[i];
        }
    }
    return product;
}

static pnn_status determinant(const pnn_call *call) {
    pnn_type type = pnn_output(call->node)->type;
    size_t side = side_of(call->node), elements = side * side;
    double *matrix = call->scratch;
    for (size_t i = call->begin; i < call->end; i++) {
        for (size_t j = 0; j < elements; j++)
            matrix[j] = pnn_load_number(type, call->inputs[0], i * elements + j).real;
        pnn_store_number(type, call->outputs[0], i, (pnn_number){.real = eliminate(matrix, side)});
    }
    return PNN_OK;
}

const pnn_op pnn_op_determinant = {
    .name = "determinant",
    .required_inputs = 1,
    .infer = infer,
    .check = pnn_check_real_numbers,
    .reference = determinant,
    .scratch = scratch,
    .depth = depth,
};
