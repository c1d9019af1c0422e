/* Reads what an ONNX file says of itself. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/onnx/reading.h"

static const char *text_of(pnn_onnx_reader *reader, pnn_proto message, uint32_t field) {
    pnn_proto text = pnn_proto_child(message, field);
    return pnn_builder_text(reader->builder, text.data, text.length);
}

static void read_properties(pnn_onnx_reader *reader, pnn_proto model, pnn_metadata *about) {
    size_t count = pnn_proto_count(model, MODEL_PROPERTIES);
    pnn_property *properties = pnn_builder_elements(reader->builder, count * sizeof *properties);
    about->properties = properties;
    for (pnn_proto item; properties && about->property_count < count &&
                         pnn_proto_next_item(&model, MODEL_PROPERTIES, &item);)
        properties[about->property_count++] =
            (pnn_property){text_of(reader, item, ENTRY_KEY), text_of(reader, item, ENTRY_VALUE)};
}

void pnn_onnx_describe_model(pnn_onnx_reader *reader, pnn_proto model, pnn_proto graph) {
    pnn_metadata *about = pnn_builder_metadata(reader->builder);
    about->format = "onnx";
    about->name = text_of(reader, graph, GRAPH_NAME);
    about->description = text_of(reader, model, MODEL_DESCRIPTION);
    about->graph_description = text_of(reader, graph, GRAPH_DESCRIPTION);
    about->domain = text_of(reader, model, MODEL_DOMAIN);
    about->producer = text_of(reader, model, MODEL_PRODUCER);
    about->producer_version = text_of(reader, model, MODEL_PRODUCER_VERSION);
    int64_t version = pnn_proto_integer(model, MODEL_VERSION, INT64_MIN);
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, version);
    if (version != INT64_MIN)
        about->version = pnn_builder_text(reader->builder, digits, (size_t)length);
    read_properties(reader, model, about);
}

void pnn_onnx_describe_port(pnn_onnx_reader *reader, pnn_proto value_info, bool is_output,
                            size_t position) {
    pnn_port_metadata *port = pnn_builder_port_metadata(reader->builder, is_output);
    if (!port) return;
    pnn_onnx_declaration declared = pnn_onnx_read_declaration(reader, value_info);
    port->origin = text_of(reader, value_info, VALUE_NAME);
    port->origin_index = position;
    port->saved_shape = port->shape = declared.shape;
    port->description = text_of(reader, value_info, VALUE_DESCRIPTION);
    for (int32_t axis = 0; axis < declared.shape.rank; axis++) {
        const char *name = declared.dimension_names[axis];
        if (name)
            port->dimension_names[axis] = pnn_builder_text(reader->builder, name, strlen(name));
    }
}
