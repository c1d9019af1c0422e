#include "model/verifier.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/evaluate.h"

static pnn_status verify_quantization(const pnn_tensor_info *info, bool is_computed,
                                      pnn_error *error) {
    const pnn_quantization *quantization = &info->quantization;
    if (quantization->count && (!quantization->scales || !quantization->zero_points))
        return pnn_fail(error, PNN_BAD_MODEL, "its scales or zero points are missing");
    int axis = quantization->axis;
    if (quantization->count > 1 &&
        (axis < 0 || (!is_computed && (axis >= info->shape.rank ||
                                       info->shape.dims[axis] != (int64_t)quantization->count))))
        return pnn_fail(error, PNN_BAD_MODEL, "%zu scales do not fit axis %d of %s",
                        quantization->count, axis, pnn_shape_text(&info->shape).text);
    /* Converters give the bias of a dead channel a scale that has underflowed, and nothing divides
     * by it. */
    bool is_narrow = pnn_is_quantizable(info->type) || info->type == PNN_INT4;
    pnn_range range = pnn_type_range(info->type);
    for (size_t i = 0; i < quantization->count; i++) {
        float scale = quantization->scales[i];
        int32_t zero_point = quantization->zero_points[i];
        if (!isfinite(scale) || scale < 0 || (scale == 0 && is_narrow))
            return pnn_fail(error, PNN_BAD_MODEL, "scale %g is not a positive number", scale);
        if (is_narrow && (zero_point < range.lowest || zero_point > range.highest))
            return pnn_fail(error, PNN_BAD_MODEL, "zero point %d is outside %s", zero_point,
                            pnn_type_name(info->type));
    }
    return PNN_OK;
}

pnn_status pnn_verify_tensor(const pnn_tensor_info *info, bool is_computed, pnn_error *error) {
    const pnn_shape *shape = &info->shape;
    if (info->type != PNN_TYPE_UNKNOWN && !pnn_type_size(info->type))
        return pnn_fail(error, PNN_BAD_MODEL, "%d is not a type", (int)info->type);
    if (shape->rank > PNN_MAX_RANK)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "rank %d passes the limit of %d", shape->rank,
                        PNN_MAX_RANK);
    bool is_negative = shape->rank < PNN_OPEN;
    for (int i = 0; i < shape->rank; i++) is_negative |= shape->dims[i] < PNN_OPEN;
    if (is_negative)
        return pnn_fail(error, PNN_BAD_MODEL, "shape %s is negative", pnn_shape_text(shape).text);
    if (!pnn_shape_is_valid(shape))
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "shape %s is too large: %s",
                        pnn_shape_text(shape).text, PNN_SHAPE_LIMITS);
    const pnn_shape *standard = info->default_shape;
    if (standard && (!pnn_shape_is_valid(standard) || pnn_shape_is_open(standard) ||
                     !pnn_shape_matches(standard, shape)))
        return pnn_fail(error, PNN_BAD_MODEL, "default shape %s does not fit %s",
                        pnn_shape_text(standard).text, pnn_shape_text(shape).text);
    return verify_quantization(info, is_computed, error);
}

static pnn_status set_default(const pnn_attribute_rule *rule, pnn_attribute *attribute,
                              pnn_arena *arena, pnn_error *error) {
    *attribute = (pnn_attribute){.name = rule->name};
    if (rule->kind == PNN_ATTRIBUTE_INTEGER) attribute->integer = (int64_t)rule->standard;
    if (rule->kind == PNN_ATTRIBUTE_REAL) attribute->real = rule->standard;
    if (rule->kind == PNN_ATTRIBUTE_TEXT) attribute->text = "";
    if (rule->kind != PNN_ATTRIBUTE_INTEGERS || rule->count == PNN_ANY_COUNT) return PNN_OK;
    int64_t *integers = pnn_arena_array(arena, int64_t, rule->count);
    if (!integers) return pnn_out_of_memory(error);
    for (size_t i = 0; i < rule->count; i++) integers[i] = (int64_t)rule->standard;
    attribute->integers = integers;
    attribute->count = rule->count;
    return PNN_OK;
}

static pnn_status verify_range(const pnn_attribute_rule *rule, int64_t value, pnn_error *error) {
    if (value >= rule->lowest && value <= rule->highest) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL,
                    "attribute '%s' is %" PRId64 ", outside %" PRId64 " to %" PRId64, rule->name,
                    value, rule->lowest, rule->highest);
}

static pnn_status set_given(const pnn_attribute_rule *rule, const pnn_attribute *given,
                            pnn_attribute *attribute, pnn_error *error) {
    switch (rule->kind) {
    case PNN_ATTRIBUTE_BODY: attribute->integer = given->integer; break;
    case PNN_ATTRIBUTE_INTEGER:
        attribute->integer = given->integer;
        return verify_range(rule, given->integer, error);
    case PNN_ATTRIBUTE_INTEGERS:
        if (given->count && !given->integers)
            return pnn_fail(error, PNN_BAD_MODEL, "attribute '%s' has no integers", rule->name);
        if (rule->count != PNN_ANY_COUNT && given->count != rule->count)
            return pnn_fail(error, PNN_BAD_MODEL, "attribute '%s' needs %zu integers", rule->name,
                            rule->count);
        for (size_t i = 0; i < given->count; i++)
            PNN_TRY(verify_range(rule, given->integers[i], error));
        attribute->integers = given->integers;
        attribute->count = given->count;
        break;
    case PNN_ATTRIBUTE_BYTES:
        attribute->bytes = given->bytes;
        attribute->count = given->bytes ? given->count : 0;
        break;
    case PNN_ATTRIBUTE_REAL:
        if (isnan(given->real))
            return pnn_fail(error, PNN_BAD_MODEL, "attribute '%s' is not a number", rule->name);
        attribute->real = given->real;
        break;
    case PNN_ATTRIBUTE_TEXT: attribute->text = given->text ? given->text : ""; break;
    }
    return PNN_OK;
}

pnn_status pnn_verify_attributes(pnn_node *node, const pnn_attribute *given, size_t count,
                                 pnn_arena *arena, pnn_error *error) {
    const pnn_attribute_rule *rules = node->op->attributes;
    size_t rule_count = 0;
    while (rules && rules[rule_count].name) rule_count++;
    node->attributes = pnn_arena_array(arena, pnn_attribute, rule_count);
    if (!node->attributes) return pnn_out_of_memory(error);
    node->attribute_count = rule_count;
    for (size_t i = 0; i < rule_count; i++)
        PNN_TRY(set_default(&rules[i], &node->attributes[i], arena, error));

    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = given[i].name ? given[i].name : "";
        size_t index = 0;
        while (index < rule_count && strcmp(rules[index].name, name) != 0) index++;
        if (index == rule_count)
            return pnn_fail(error, PNN_BAD_MODEL, "%s has no attribute '%s'", node->op->name, name);
        if (seen >> index & 1)
            return pnn_fail(error, PNN_BAD_MODEL, "attribute '%s' is given twice", name);
        seen |= UINT64_C(1) << index;
        PNN_TRY(set_given(&rules[index], &given[i], &node->attributes[index], error));
    }
    /* Where a clamp's bounds cross, the maximum wins, in whichever order a kernel applies them. */
    if (pnn_node_attribute(node, "minimum"))
        pnn_node_edit_attribute(node, "minimum")->real =
            fminf(pnn_node_real(node, "minimum"), pnn_node_real(node, "maximum"));
    return PNN_OK;
}

static bool is_defined(const pnn_tensor *tensor) {
    return tensor->is_constant || tensor->writer || tensor->info.default_shape;
}

static pnn_status verify_operands(pnn_node *node, pnn_error *error) {
    const pnn_op *op = node->op;
    bool is_opaque = op->flags & PNN_OP_OPAQUE;
    bool any_count = op->optional_inputs == PNN_ANY_COUNT;
    if (!any_count && node->input_count > op->required_inputs + op->optional_inputs)
        return pnn_fail(error, PNN_BAD_MODEL, "it has %zu inputs, and takes at most %zu",
                        node->input_count, op->required_inputs + op->optional_inputs);
    for (size_t i = 0; i < node->input_count || i < op->required_inputs; i++) {
        const pnn_tensor *input = pnn_node_input(node, i);
        if (!input && !is_opaque && (any_count || i < op->required_inputs))
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu is missing", i);
        if (input && !is_defined(input))
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu ('%s') is read before it is computed",
                            i, input->info.name);
    }
    size_t outputs = op->outputs ? op->outputs : 1;
    if (outputs != PNN_ANY_COUNT && node->output_count != outputs)
        return pnn_fail(error, PNN_BAD_MODEL, "it has %zu outputs, and takes %zu",
                        node->output_count, outputs);
    if (op->reference && !is_opaque && node->output_count == 0)
        return pnn_fail(error, PNN_BAD_MODEL, "it has no outputs");
    for (size_t i = 0; i < node->output_count; i++) {
        pnn_tensor *output = node->outputs[i];
        if (!output) return pnn_fail(error, PNN_BAD_MODEL, "output %zu is missing", i);
        if (is_defined(output))
            return pnn_fail(error, PNN_BAD_MODEL, "output %zu ('%s') is already defined", i,
                            output->info.name);
        output->writer = node;
    }
    return PNN_OK;
}

static int by_name_then_position(const void *a, const void *b) {
    const pnn_port *first = *(const pnn_port *const *)a;
    const pnn_port *second = *(const pnn_port *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : (first > second) - (first < second);
}

/* A made-up name can itself clash with a given one. Then every port is named for its position. */
pnn_status pnn_name_ports(pnn_port *ports, size_t count, const char *kind, pnn_arena *arena,
                          pnn_error *error) {
    pnn_port **sorted = pnn_arena_array(arena, pnn_port *, count);
    if (!sorted) return pnn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) sorted[i] = &ports[i];
    bool clashed = true;
    for (int round = 0; clashed && round < 3; round++) {
        qsort(sorted, count, sizeof(pnn_port *), by_name_then_position);
        clashed = false;
        const char *previous = "";
        for (size_t i = 0; i < count; i++) {
            bool clashes = strcmp(sorted[i]->name, previous) == 0;
            previous = sorted[i]->name;
            if (!clashes && round < 2) continue;
            clashed = true;
            if (round == 1) break;
            char name[32];
            int length = snprintf(name, sizeof name, "%s_%td", kind, sorted[i] - ports);
            sorted[i]->name = pnn_arena_text(arena, name, (size_t)length);
            if (!sorted[i]->name) return pnn_out_of_memory(error);
        }
    }
    return PNN_OK;
}

/* Arithmetic on sizes and axes is worth doing at once, since later shapes hang on it. Declared
 * shapes are left alone, as the caller may change them. */
static bool is_small_arithmetic(const pnn_node *node) {
    if (node->op->flags & PNN_OP_READS_SHAPE) return false;
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const pnn_tensor *operand =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        if (operand && (pnn_tensor_elements(operand) > PNN_MAX_DECIDING_ELEMENTS ||
                        operand->info.quantization.count))
            return false;
    }
    return true;
}

pnn_status pnn_verify_node(const pnn_graph *graph, pnn_node *node, pnn_arena *arena,
                           pnn_error *error) {
    pnn_status status = verify_operands(node, error);
    if (status != PNN_OK) {
        pnn_error_at_node(error, node);
        return status;
    }
    char text[512];
    pnn_error own = {text, sizeof text, 0};
    status = pnn_node_infer(node, &own);
    if (status == PNN_OK && is_small_arithmetic(node))
        status = pnn_node_fold(node, arena, &(bool){false}, &own);
    return pnn_defer_fault(graph, node, status, text, error);
}

pnn_status pnn_verify_graph(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    if (graph->output_count == 0 && !graph->is_body)
        return pnn_fail(error, PNN_BAD_MODEL, "the graph has no outputs");
    for (size_t i = 0; i < graph->output_count; i++)
        if (!is_defined(graph->outputs[i].tensor))
            return pnn_fail(error, PNN_BAD_MODEL, "nothing computes output %zu ('%s')", i,
                            graph->outputs[i].name);
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].tensor->info.type == PNN_INT4)
            return pnn_fail(error, PNN_UNSUPPORTED,
                            "output %zu is int4, which only a constant may be", i);
    pnn_graph_link(graph);
    PNN_TRY(pnn_name_ports(graph->inputs, pnn_public_inputs(graph), "input", arena, error));
    return pnn_name_ports(graph->outputs, pnn_public_outputs(graph), "output", arena, error);
}
