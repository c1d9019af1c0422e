/* A model's own functions, which are inlined where they are called. */
#include <string.h>

#include "formats/onnx/lower.h"

/* The three names, each followed by a NUL. */
static pnn_proto make_key(pnn_onnx_reader *reader, pnn_proto message, const uint32_t fields[3]) {
    pnn_proto parts[3];
    size_t length = 0;
    for (size_t i = 0; i < 3; i++) {
        parts[i] = pnn_proto_child(message, fields[i]);
        length += parts[i].length + 1;
    }
    uint8_t *key = pnn_onnx_allocate(reader, length, 1);
    for (size_t i = 0, end = 0; key && i < 3; end += parts[i++].length + 1)
        if (parts[i].length) memcpy(key + end, parts[i].data, parts[i].length);
    return (pnn_proto){&reader->file, key, key ? length : 0};
}

void pnn_onnx_list_functions(pnn_onnx_reader *reader, pnn_proto model) {
    static const uint32_t fields[] = {FUNCTION_DOMAIN, FUNCTION_NAME, FUNCTION_OVERLOAD};
    for (pnn_proto function; pnn_proto_next_item(&model, MODEL_FUNCTIONS, &function);) {
        pnn_onnx_name *name =
            pnn_onnx_add(reader, &reader->functions, make_key(reader, function, fields));
        if (name) name->message = function;
    }
}

bool pnn_onnx_call_function(pnn_onnx_node *node) {
    static const uint32_t fields[] = {NODE_DOMAIN, NODE_OPERATOR, NODE_OVERLOAD};
    pnn_onnx_reader *reader = node->scope->reader;
    const pnn_onnx_name *found =
        pnn_onnx_find(&reader->functions, make_key(reader, node->message, fields));
    if (!found || !pnn_onnx_descend(reader)) return found != NULL;
    pnn_onnx_scope scope = {.reader = reader,
                            .opset = pnn_onnx_read_opset(found->message, FUNCTION_OPSETS),
                            .call = node,
                            .function = found->message};
    if (!scope.opset) scope.opset = node->opset;
    pnn_proto rest = scope.function;
    pnn_proto name;
    for (size_t i = 0; pnn_proto_next_item(&rest, FUNCTION_INPUTS, &name); i++)
        pnn_onnx_define(&scope, name,
                        i < node->input_count ? node->inputs[i] : (pnn_onnx_value){0});
    pnn_onnx_read_nodes(&scope, scope.function, FUNCTION_NODES);
    rest = scope.function;
    for (size_t i = 0; !pnn_onnx_has_failed(reader) && i < node->output_count &&
                       pnn_proto_next_item(&rest, FUNCTION_OUTPUTS, &name);
         i++)
        node->outputs[i] = pnn_onnx_look_up(&scope, name);
    reader->depth--;
    return true;
}
