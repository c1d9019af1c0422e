/* Stands for a node that a reader could not lower, so that one error can list them all. */
#include "ops/rules.h"

static const pnn_attribute_rule rules[] = {{.name = "reason", .kind = PNN_ATTRIBUTE_TEXT}, {0}};

static const char *check(const pnn_node *node) { return pnn_node_attribute(node, "reason")->text; }

const pnn_op pnn_op_unsupported = {
    .name = "unsupported",
    .optional_inputs = PNN_ANY_COUNT,
    .outputs = PNN_ANY_COUNT,
    .flags = PNN_OP_OPAQUE,
    .attributes = rules,
    .check = check,
};
