#include "passes/arithmetic.h"
#include "passes/edit.h"
#include "passes/passes.h"

static bool is_near(double number, double wanted) { return fabs(number - wanted) <= 1e-6 * wanted; }

/* The other operand of a commutative node, one of whose operands is about that number. */
static pnn_tensor *beside(const pnn_node *node, double wanted) {
    double number;
    pnn_tensor *other = pnn_beside_number(node, &number);
    return other && is_near(number, wanted) ? other : NULL;
}

/* The tensor that this is a sixth of. */
static pnn_tensor *times_six(const pnn_tensor *tensor) {
    const pnn_node *node = pnn_writer(tensor, &pnn_op_divide);
    double divisor;
    if (pnn_is_unclamped(node) && pnn_match_number(node->inputs[1], node->inputs[0], &divisor) &&
        is_near(divisor, 6))
        return node->inputs[0];
    node = pnn_writer(tensor, &pnn_op_multiply);
    return pnn_is_unclamped(node) ? beside(node, 1.0 / 6) : NULL;
}

/* The x of clamp(x + top / 2, 0, top). */
static pnn_tensor *ramp_input(const pnn_tensor *tensor, float top) {
    const pnn_node *add = pnn_sole_writer(tensor, &pnn_op_add);
    if (!add || pnn_node_bounds(add).lowest != 0 || pnn_node_bounds(add).highest != top)
        return NULL;
    return beside(add, top / 2);
}

static bool is_hard_sigmoid(const pnn_tensor *gate, const pnn_tensor *x) {
    return times_six(ramp_input(gate, 1)) == x || ramp_input(times_six(gate), 6) == x;
}

/* The x of x * clamp(x + 3, 0, 6). */
static pnn_tensor *sixfold_hard_swish_input(const pnn_tensor *tensor) {
    const pnn_node *product = pnn_sole_writer(tensor, &pnn_op_multiply);
    for (size_t side = 0; pnn_is_unclamped(product) && side < 2; side++)
        if (ramp_input(product->inputs[1 - side], 6) == product->inputs[side])
            return product->inputs[side];
    return NULL;
}

static void visit(pnn_editor *editor, pnn_node *node) {
    if (node->op != &pnn_op_multiply && node->op != &pnn_op_divide) return;
    pnn_tensor *output = node->outputs[0];
    if (output->info.type != PNN_FLOAT32 || !pnn_is_unclamped(node)) return;
    pnn_tensor *x = sixfold_hard_swish_input(times_six(output));
    if (x) pnn_edit_replace(editor, output, EDIT(editor, output, hard_swish, x));
    for (size_t side = 0; node->op == &pnn_op_multiply && side < 2; side++) {
        const pnn_tensor *gate = node->inputs[1 - side];
        x = node->inputs[side];
        if (!gate || gate->uses != 1) continue;
        if (pnn_operand(pnn_writer(gate, &pnn_op_logistic), 0) == x)
            pnn_edit_replace(editor, output, EDIT(editor, output, swish, x));
        else if (is_hard_sigmoid(gate, x))
            pnn_edit_replace(editor, output, EDIT(editor, output, hard_swish, x));
    }
}

pnn_status pnn_fuse_gates(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    return pnn_sweep(graph, visit, arena, error);
}
