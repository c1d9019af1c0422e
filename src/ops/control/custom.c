/* Nodes that an operator from the environment runs, or else a backend that knows their name. */
#include "graph/evaluate.h"
#include "ops/control/control.h"

enum { MAX_OUTPUTS = 32 };

static const pnn_attribute_rule rules[] = {{.name = "name", .kind = PNN_ATTRIBUTE_TEXT},
                                           {.name = "options", .kind = PNN_ATTRIBUTE_BYTES},
                                           {0}};

static const char *check(const pnn_node *node) {
    if (node->output_count == 0 || node->output_count > MAX_OUTPUTS)
        return "a custom operator must have from 1 to 32 outputs";
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const pnn_tensor *operand =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        if (operand && operand->info.type == PNN_TYPE_UNKNOWN)
            return "an operand's type is unknown";
    }
    return NULL;
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    pnn_node_open_outputs(node);
    if (check(node)) return PNN_OK;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && pnn_shape_is_open(&pnn_input(node, i)->shape)) return PNN_OK;
    pnn_shape shapes[MAX_OUTPUTS];
    for (size_t i = 0; i < node->output_count; i++) shapes[i] = node->outputs[i]->info.shape;
    char text[256] = "its operator refuses it";
    pnn_status status = node->custom->plan(node->custom->user, node, shapes, &(size_t){0},
                                           &(pnn_error){text, sizeof text, 0});
    if (status != PNN_OK)
        return pnn_fail(error, status == PNN_PENDING ? PNN_BAD_MODEL : status, "%s", text);
    for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->info.shape = shapes[i];
    return PNN_OK;
}

static size_t scratch(const pnn_node *node) {
    pnn_shape shapes[MAX_OUTPUTS];
    size_t bytes = 0;
    return node->custom->plan(node->custom->user, node, shapes, &bytes, NULL) == PNN_OK ? bytes
                                                                                        : SIZE_MAX;
}

static pnn_status compute(const pnn_call *call) {
    const pnn_custom_operator *custom = call->node->custom;
    return custom->compute(custom->user, call->node, (const void *const *)call->inputs,
                           call->outputs, call->scratch, call->error);
}

#define CUSTOM                                                                                     \
    .name = "custom", .optional_inputs = PNN_ANY_COUNT, .outputs = PNN_ANY_COUNT,                  \
    .flags = PNN_OP_OPAQUE | PNN_OP_UNDIVIDED | PNN_OP_TAKES_INT4, .attributes = rules,            \
    .check = check, .reference = compute

const pnn_op pnn_op_custom = {CUSTOM};
static const pnn_op custom_with_shape_rule = {CUSTOM, .infer = infer, .scratch = scratch};

void pnn_resolve_custom(pnn_node *node, const pnn_environment *environment) {
    if (node->op != &pnn_op_custom) return;
    node->custom = pnn_find_custom(environment, pnn_node_attribute(node, "name")->text);
    if (node->custom && node->custom->plan) node->op = &custom_with_shape_rule;
}
