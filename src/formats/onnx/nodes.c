/* Finds each node's row and operands, and has it lowered or refused. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/sizes.h"
#include "formats/onnx/lower.h"

const pnn_onnx_operator *const pnn_onnx_families[] = {
    pnn_onnx_movement,    pnn_onnx_elementwise, pnn_onnx_network,   pnn_onnx_reduction,
    pnn_onnx_transformer, pnn_onnx_quantized,   pnn_onnx_control,   pnn_onnx_search,
    pnn_onnx_signal,      pnn_onnx_random,      pnn_onnx_recurrent, NULL};

void pnn_onnx_refuse(pnn_onnx_node *node, const char *format, ...) {
    if (*node->refusal) return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(node->refusal, sizeof node->refusal, format, arguments);
    va_end(arguments);
}

void pnn_onnx_reject(const pnn_onnx_node *node, const char *format, ...) {
    if (*node->refusal) return;
    pnn_onnx_complaint complaint = {.origin = node->origin, .index = node->index};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(complaint.reason, sizeof complaint.reason, format, arguments);
    va_end(arguments);
    pnn_onnx_complain(node->scope->reader, &complaint);
}

/* As the file has failed, the lowerings that are under way unwind without adding nodes. */
void pnn_onnx_complain(pnn_onnx_reader *reader, const pnn_onnx_complaint *complaint) {
    if (pnn_onnx_has_failed(reader)) return;
    reader->complaint = *complaint;
    pnn_proto_fail(&reader->file, PNN_BAD_MODEL, "node %zu (%s): %s", complaint->index,
                   complaint->origin, complaint->reason);
}

bool pnn_onnx_take_complaint(pnn_onnx_reader *reader, pnn_onnx_complaint *taken) {
    if (!reader->complaint.origin || pnn_builder_has_failed(reader->builder)) return false;
    *taken = reader->complaint;
    reader->complaint = (pnn_onnx_complaint){0};
    reader->file.status = PNN_OK;
    pnn_error_set(reader->file.error, "%s", "");
    return true;
}

bool pnn_onnx_wants(const pnn_onnx_node *node, size_t output) {
    pnn_proto rest = node->message;
    for (pnn_proto name; pnn_proto_next_item(&rest, NODE_OUTPUTS, &name);)
        if (output-- == 0) return name.length > 0;
    return false;
}

static const char *read_origin(pnn_onnx_reader *reader, pnn_proto message) {
    pnn_proto domain = pnn_proto_child(message, NODE_DOMAIN);
    pnn_proto name = pnn_proto_child(message, NODE_OPERATOR);
    if (pnn_onnx_is_standard(domain)) return pnn_onnx_string(reader, name);
    size_t room = domain.length + name.length + 2;
    char *origin = pnn_onnx_allocate(reader, room, 1);
    if (origin)
        (void)snprintf(origin, room, "%.*s.%.*s", PNN_PROTO_TEXT(domain), PNN_PROTO_TEXT(name));
    return origin ? origin : "";
}

const pnn_onnx_operator *pnn_onnx_find_row(const char *origin) {
    for (const pnn_onnx_operator *const *family = pnn_onnx_families; *family; family++)
        for (const pnn_onnx_operator *row = *family; row->origin; row++)
            if (pnn_same_name(row->origin, origin)) return row;
    return NULL;
}

static bool read_operands(pnn_onnx_node *node) {
    pnn_onnx_reader *reader = node->scope->reader;
    node->output_count = pnn_proto_count(node->message, NODE_OUTPUTS);
    node->outputs = pnn_onnx_allocate(reader, pnn_max(node->output_count, PNN_ONNX_PLACES),
                                      sizeof *node->outputs);
    node->inputs = pnn_onnx_allocate(
        reader, pnn_max(pnn_proto_count(node->message, NODE_INPUTS), PNN_ONNX_PLACES),
        sizeof *node->inputs);
    pnn_proto rest = node->message;
    for (pnn_proto name; node->inputs && pnn_proto_next_item(&rest, NODE_INPUTS, &name);)
        node->inputs[node->input_count++] = pnn_onnx_look_up(node->scope, name);
    return node->inputs && node->outputs && !pnn_onnx_has_failed(reader);
}

/* Nothing is known of what a refused node gives, so the nodes after it can be judged only by name.
 */
static bool follow_refusal(const pnn_onnx_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].type != ONNX_REFUSED) continue;
        for (size_t o = 0; o < node->output_count; o++) node->outputs[o] = node->inputs[i];
        return true;
    }
    return false;
}

static void lower(pnn_onnx_node *node) {
    const pnn_onnx_operator *row = node->row = pnn_onnx_find_row(node->origin);
    if (!row) {
        if (!pnn_onnx_call_function(node))
            pnn_onnx_refuse(node, "this operator is not implemented");
        return;
    }
    if (follow_refusal(node)) return;
    if (pnn_onnx_is_standard(pnn_proto_child(node->message, NODE_DOMAIN)) &&
        (node->opset < row->since || node->opset < 1 || node->opset > NEWEST_OPSET))
        pnn_onnx_refuse(node, "its version in opset %" PRId64 " is not implemented", node->opset);
    for (size_t i = 0; i < pnn_max(node->input_count, row->required_inputs); i++) {
        const pnn_onnx_type_info *type = pnn_onnx_describe_type(node->inputs[i].type);
        if (!node->inputs[i].id && i < row->required_inputs)
            pnn_onnx_reject(node, "input %zu is missing", i);
        if (node->inputs[i].id && type->computed == PNN_TYPE_UNKNOWN)
            pnn_onnx_refuse(node, "input %zu has type %s", i, type->name);
    }
    if (!*node->refusal && !pnn_onnx_has_failed(node->scope->reader))
        pnn_onnx_lower_at_any_rank(node);
}

static void add_refusal(pnn_onnx_node *node) {
    char reason[sizeof node->refusal];
    memcpy(reason, node->refusal, sizeof reason);
    *node->refusal = '\0';
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i] = pnn_onnx_temporary(node, ONNX_REFUSED);
    pnn_onnx_emit(node, "unsupported", ATTRIBUTES({.name = "reason", .text = reason}), node->inputs,
                  node->input_count, node->outputs, node->output_count);
}

static void define_outputs(pnn_onnx_node *node) {
    pnn_proto rest = node->message;
    pnn_proto name;
    for (size_t i = 0; pnn_proto_next_item(&rest, NODE_OUTPUTS, &name); i++)
        if (name.length && !node->outputs[i].id)
            pnn_onnx_refuse(node, "output %zu is not implemented", i);
    if (*node->refusal) add_refusal(node);
    rest = node->message;
    for (size_t i = 0; pnn_proto_next_item(&rest, NODE_OUTPUTS, &name); i++) {
        pnn_builder_name(pnn_onnx_builder(node), node->outputs[i].id, (const char *)name.data,
                         name.length);
        pnn_onnx_define(node->scope, name, node->outputs[i]);
    }
}

void pnn_onnx_read_node(pnn_onnx_scope *scope, pnn_proto message, size_t index) {
    pnn_onnx_node node = {.scope = scope,
                          .message = message,
                          .origin = read_origin(scope->reader, message),
                          .index = index,
                          .opset = scope->opset};
    if (!read_operands(&node)) return;
    lower(&node);
    define_outputs(&node);
}
