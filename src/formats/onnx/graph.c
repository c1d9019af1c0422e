/* A model's graph: its names, constants, inputs and outputs. */
#include "formats/onnx/lower.h"
#include "graph/program.h"

void pnn_onnx_define(pnn_onnx_scope *scope, pnn_proto name, pnn_onnx_value value) {
    if (name.length == 0) return;
    const pnn_onnx_name *earlier = pnn_onnx_find(&scope->names, name);
    if (earlier && !earlier->is_outer)
        pnn_proto_fail(name.file, PNN_BAD_MODEL, "'%.*s' is given a value twice",
                       PNN_PROTO_TEXT(name));
    pnn_onnx_name *added = pnn_onnx_add(scope->reader, &scope->names, name);
    if (added) *added = (pnn_onnx_name){.text = name, .value = value};
}

/* What the nodes that only change a value's storage belong to. */
static pnn_onnx_node conversion(pnn_onnx_scope *scope) {
    return (pnn_onnx_node){.scope = scope, .origin = "Cast"};
}

void pnn_onnx_define_stored(pnn_onnx_scope *scope, pnn_proto name, pnn_onnx_value stored) {
    pnn_onnx_node node = conversion(scope);
    pnn_onnx_value value = pnn_onnx_widen(&node, stored);
    pnn_onnx_define(scope, name, value);
    pnn_onnx_name *defined = pnn_onnx_find(&scope->names, name);
    if (defined && value.id != stored.id && pnn_onnx_elements(&node, stored))
        defined->narrow = stored.id;
}

pnn_onnx_value pnn_onnx_look_up(pnn_onnx_scope *scope, pnn_proto name) {
    const pnn_onnx_name *found = pnn_onnx_find(&scope->names, name);
    if (!found && name.length)
        pnn_proto_fail(name.file, PNN_BAD_MODEL,
                       "'%.*s' is not an input, a constant or the result of an earlier node",
                       PNN_PROTO_TEXT(name));
    return found ? found->value : (pnn_onnx_value){0};
}

pnn_tensor_id pnn_onnx_add_input(pnn_onnx_reader *reader, const char *name, pnn_type type,
                                 pnn_shape shape, const char *const *dimension_names) {
    pnn_tensor_info info = {.size = sizeof info,
                            .name = name,
                            .type = type,
                            .shape = shape,
                            .dimension_names = dimension_names};
    return pnn_builder_input(reader->builder, &info);
}

void pnn_onnx_read_constants(pnn_onnx_scope *scope, pnn_proto graph) {
    for (pnn_proto_field field;
         !pnn_onnx_has_failed(scope->reader) && pnn_proto_next(&graph, &field);) {
        if (field.number == GRAPH_INITIALIZERS)
            pnn_onnx_define_stored(scope, pnn_proto_child(field.bytes, TENSOR_NAME),
                                   pnn_onnx_read_tensor(scope->reader, field.bytes));
        if (field.number == GRAPH_SPARSE_INITIALIZERS)
            pnn_onnx_define_stored(
                scope, pnn_proto_child(pnn_proto_child(field.bytes, SPARSE_VALUES), TENSOR_NAME),
                pnn_onnx_read_sparse(scope->reader, field.bytes));
    }
}

int64_t pnn_onnx_read_opset(pnn_proto owner, uint32_t field) {
    int64_t version = 0;
    for (pnn_proto import; pnn_proto_next_item(&owner, field, &import);)
        if (pnn_onnx_is_standard(pnn_proto_child(import, OPSET_DOMAIN)))
            version = pnn_proto_integer(import, OPSET_VERSION, 0);
    return version;
}

bool pnn_onnx_descend(pnn_onnx_reader *reader) {
    if (reader->depth == PNN_MAX_NESTING)
        pnn_proto_fail(&reader->file, PNN_LIMIT_EXCEEDED,
                       "subgraphs and functions nest at most %d deep", PNN_MAX_NESTING);
    if (pnn_onnx_has_failed(reader)) return false;
    reader->depth++;
    return true;
}

/* Old files list their constants among the inputs too. */
static void read_inputs(pnn_onnx_scope *scope, pnn_proto graph) {
    pnn_onnx_reader *reader = scope->reader;
    size_t position = 0;
    for (pnn_proto input; pnn_proto_next_item(&graph, GRAPH_INPUTS, &input); position++) {
        pnn_proto name = pnn_proto_child(input, VALUE_NAME);
        if (pnn_onnx_find(&scope->names, name)) continue;
        pnn_onnx_declaration declared = pnn_onnx_read_declaration(reader, input);
        pnn_tensor_id id = pnn_onnx_add_input(reader, pnn_onnx_string(reader, name),
                                              pnn_onnx_describe_type(declared.type)->stored,
                                              declared.shape, declared.dimension_names);
        pnn_onnx_describe_port(reader, input, false, position);
        pnn_onnx_define_stored(scope, name, (pnn_onnx_value){id, declared.type});
    }
}

static void read_outputs(pnn_onnx_scope *scope, pnn_proto graph) {
    pnn_onnx_node node = conversion(scope);
    size_t position = 0;
    for (pnn_proto output; pnn_proto_next_item(&graph, GRAPH_OUTPUTS, &output); position++) {
        pnn_proto name = pnn_proto_child(output, VALUE_NAME);
        pnn_onnx_value value = pnn_onnx_look_up(scope, name);
        const pnn_onnx_type_info *type = pnn_onnx_describe_type(value.type);
        if (type->stored == PNN_TYPE_UNKNOWN && value.type != ONNX_REFUSED)
            pnn_proto_fail(graph.file, PNN_UNSUPPORTED, "output '%.*s' has type %s",
                           PNN_PROTO_TEXT(name), type->name);
        pnn_builder_output(scope->reader->builder, pnn_onnx_narrow(&node, value).id,
                           pnn_onnx_string(scope->reader, name));
        pnn_onnx_describe_port(scope->reader, output, true, position);
    }
}

bool pnn_onnx_recognize(const pnn_source *source) {
    pnn_proto_file file;
    pnn_proto model = pnn_proto_open(&file, source->data, source->length, NULL);
    pnn_proto_field first;
    if (pnn_proto_next(&model, &first) && first.number == MODEL_IR_VERSION &&
        first.wire == PNN_WIRE_VARINT)
        return first.bits < 100;
    /* A writer may put the fields in any order. */
    model = pnn_proto_open(&file, source->data, source->length, NULL);
    return pnn_proto_child(model, MODEL_GRAPH).data && pnn_proto_count(model, MODEL_OPSETS) &&
           file.status == PNN_OK;
}

pnn_status pnn_onnx_read(pnn_builder *builder, const pnn_source *source,
                         const pnn_reader_options *options, pnn_error *error) {
    pnn_onnx_reader reader = {.builder = builder, .options = *options};
    pnn_proto model = pnn_proto_open(&reader.file, source->data, source->length, error);
    pnn_proto graph = pnn_proto_child(model, MODEL_GRAPH);
    if (!graph.data || !pnn_proto_count(model, MODEL_OPSETS))
        pnn_proto_fail(&reader.file, PNN_BAD_MODEL,
                       "the file is truncated or is not a model: it has no %s",
                       graph.data ? "opset" : "graph");
    pnn_onnx_scope scope = {.reader = &reader, .opset = pnn_onnx_read_opset(model, MODEL_OPSETS)};
    pnn_onnx_describe_model(&reader, model, graph);
    pnn_onnx_list_functions(&reader, model);
    pnn_onnx_read_constants(&scope, graph);
    if (!pnn_onnx_has_failed(&reader)) read_inputs(&scope, graph);
    pnn_onnx_read_nodes(&scope, graph, GRAPH_NODES);
    if (!pnn_onnx_has_failed(&reader)) read_outputs(&scope, graph);
    return reader.file.status;
}
