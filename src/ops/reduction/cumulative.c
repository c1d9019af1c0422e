/* Running totals along one axis. */
#include "ops/reduction/reduce.h"

static const pnn_attribute_rule rules[] = {
    PNN_FLAG_RULE("exclusive"), PNN_FLAG_RULE("reverse"), {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_resolve_axis_operand(node, &(int){0}, error));
    return pnn_infer_same_shape(node, error);
}

static const char *check(const pnn_node *node) {
    if (pnn_is_quantized(pnn_input(node, 0))) return "it does not take quantised elements";
    return pnn_check_combinable(node, 1);
}

static size_t count_lines(const pnn_node *node) {
    pnn_reduction reduction = pnn_node_reduction(node);
    return pnn_lattice_points(&reduction.kept);
}

static pnn_status accumulate(const pnn_call *call, pnn_combiner combiner) {
    const pnn_node *node = call->node;
    pnn_type type = pnn_output(node)->type;
    bool exclusive = pnn_node_integer(node, "exclusive");
    bool reverse = pnn_node_integer(node, "reverse");
    pnn_reduction reduction = pnn_node_reduction(node);
    pnn_lattice_axis axis = pnn_lattice_pop(&reduction.reduced);
    for (size_t line = call->begin; line < call->end; line++) {
        size_t first = pnn_lattice_offset(&reduction.kept, line);
        pnn_number before = pnn_identity(combiner, type);
        for (size_t i = 0; i < axis.size; i++) {
            size_t index = first + (reverse ? axis.size - 1 - i : i) * axis.stride;
            pnn_number after =
                pnn_combine(combiner, type, before, pnn_load_number(type, call->inputs[0], index));
            pnn_store_number(type, call->outputs[0], index, exclusive ? before : after);
            before = after;
        }
    }
    return PNN_OK;
}

static pnn_status sum(const pnn_call *call) { return accumulate(call, PNN_SUM); }
static pnn_status product(const pnn_call *call) { return accumulate(call, PNN_PRODUCT); }
static pnn_status log_sum_exp(const pnn_call *call) { return accumulate(call, PNN_LOG_SUM_EXP); }

static int rank(const pnn_node *node) { return pnn_input(node, 0)->shape.rank; }

#define DEFINE_CUMULATIVE(kernel, checker)                                                         \
    const pnn_op pnn_op_cumulative_##kernel = {.name = "cumulative_" #kernel,                      \
                                               .required_inputs = 2,                               \
                                               .shape_inputs = 1 << 1,                             \
                                               .attributes = rules,                                \
                                               .infer = infer,                                     \
                                               .rank = rank,                                       \
                                               .check = (checker),                                 \
                                               .reference = (kernel),                              \
                                               .units = count_lines}

DEFINE_CUMULATIVE(sum, check);
DEFINE_CUMULATIVE(product, check);
DEFINE_CUMULATIVE(log_sum_exp, pnn_check_real_numbers);
