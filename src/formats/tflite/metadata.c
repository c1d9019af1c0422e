#include "formats/tflite/metadata.h"

#include <math.h>
#include <string.h>

#include "formats/tflite/schema.h"

/* Numbers from the schema of the metadata, whose identifier is M001. */
enum {
    ABOUT_NAME = 0,
    ABOUT_DESCRIPTION = 1,
    ABOUT_VERSION = 2,
    ABOUT_SUBGRAPHS = 3,
    ABOUT_AUTHOR = 4,
    ABOUT_LICENSE = 5
};
enum { GRAPH_DESCRIPTION = 1, GRAPH_INPUTS = 2, GRAPH_OUTPUTS = 3 };
enum { PORT_NAME = 0, PORT_DESCRIPTION = 1, PORT_CONTENT = 3, PORT_UNITS = 4, PORT_FILES = 6 };
enum { UNION_TYPE = 0, UNION_VALUE = 1 }; /* In a content, and in a processing unit. */
enum { CONTENT_AUDIO = 4, AUDIO_SAMPLE_RATE = 0 };
enum { UNIT_NORMALIZATION = 1, NORMALIZATION_MEAN = 0, NORMALIZATION_DEVIATION = 1 };
enum { FILE_NAME = 0, FILE_TYPE = 2, FILE_AXIS_LABELS = 2, FILE_VALUE_LABELS = 3 };

static const char *text_of(pnn_builder *builder, pnn_flat_table table, size_t field) {
    const char *text = pnn_flat_string(table, field);
    return pnn_builder_text(builder, text, text ? strlen(text) : 0);
}

/* Converters pad their texts with zeros. Gives 0 for bytes that are not text. */
static size_t text_length(pnn_flat_vector bytes) {
    if (!pnn_flat_spend(bytes.buffer, bytes.count)) return 0;
    size_t length = bytes.count;
    while (length && bytes.elements[length - 1] == 0) length--;
    for (size_t i = 0; i < length; i++)
        if (bytes.elements[i] < '\t') return 0;
    return length;
}

/* Records the buffers that hold text, and returns the one that holds the metadata. */
static pnn_flat_vector read_named_buffers(pnn_builder *builder, pnn_flat_table root) {
    pnn_metadata *about = pnn_builder_metadata(builder);
    pnn_flat_vector named = pnn_flat_tables(root, MODEL_METADATA), found = {0};
    pnn_flat_vector buffers = pnn_flat_tables(root, MODEL_BUFFERS);
    pnn_property *properties = pnn_builder_elements(builder, named.count * sizeof *properties);
    about->properties = properties;
    for (size_t i = 0; properties && i < named.count && root.buffer->status == PNN_OK; i++) {
        pnn_flat_table item = pnn_flat_table_at(named, i, "metadata");
        const char *key = text_of(builder, item, METADATA_NAME);
        pnn_flat_vector bytes = pnn_tflite_buffer_bytes(
            pnn_flat_table_at(buffers, pnn_flat_uint32(item, METADATA_BUFFER), "buffer"));
        size_t length = text_length(bytes);
        if (strcmp(key, "TFLITE_METADATA") == 0)
            found = bytes;
        else if (length)
            properties[about->property_count++] =
                (pnn_property){key, pnn_builder_text(builder, bytes.elements, length)};
    }
    return found;
}

/* A zip ends with a record that gives its directory's length and offset, and then a comment. The
 * offset is from the start of the model or of the zip, according to what appended it. */
static void find_archive(const pnn_source *source, pnn_metadata *about) {
    enum { RECORD = 22, DIRECTORY_LENGTH = 12, DIRECTORY_OFFSET = 16, COMMENT_LENGTH = 20 };
    const uint8_t *data = source->data;
    if (source->length < RECORD) return;
    size_t last = source->length - RECORD, first = last > UINT16_MAX ? last - UINT16_MAX : 0;
    for (const uint8_t *at = data + last + 1;
         (at = memrchr(data + first, 'P', (size_t)(at - data) - first));) {
        size_t position = (size_t)(at - data), comment = last - position;
        if (memcmp(at, "PK\5\6", 4) != 0) continue;
        uint32_t length, offset;
        uint16_t stated;
        memcpy(&length, data + position + DIRECTORY_LENGTH, sizeof length);
        memcpy(&offset, data + position + DIRECTORY_OFFSET, sizeof offset);
        memcpy(&stated, data + position + COMMENT_LENGTH, sizeof stated);
        if (stated != comment) continue;
        /* ZIP64 keeps the true offset elsewhere, and has a record of its own before this one. */
        bool is_zip64 = position >= 20 && memcmp(data + position - 20, "PK\6\7", 4) == 0;
        if (!is_zip64 && (uint64_t)length + offset > position) continue;
        size_t start = is_zip64 ? 0 : position - length - offset;
        about->archive = data + start;
        about->archive_length = source->length - start;
        return;
    }
}

void pnn_tflite_open_metadata(pnn_tflite_metadata *metadata, pnn_builder *builder,
                              const pnn_source *source) {
    *metadata = (pnn_tflite_metadata){.error = {metadata->message, sizeof metadata->message, 0}};
    pnn_flatbuffer *file = &metadata->file;
    pnn_metadata *about = pnn_builder_metadata(builder);
    pnn_flat_table root = pnn_flat_open(file, source->data, source->length, &metadata->error);
    about->format = "tflite";
    about->producer = text_of(builder, root, MODEL_DESCRIPTION);
    about->names_entries = pnn_flat_tables(root, MODEL_SIGNATURES).count > 0;
    pnn_flat_vector bytes = read_named_buffers(builder, root);
    find_archive(source, about);
    if (!bytes.count || file->status != PNN_OK) return;
    if (bytes.count < 8 || memcmp(bytes.elements + 4, "M001", 4) != 0) {
        pnn_flat_fail(file, PNN_BAD_MODEL, "it is not of version M001");
        return;
    }
    root = pnn_flat_open(file, bytes.elements, bytes.count, &metadata->error);
    about->name = text_of(builder, root, ABOUT_NAME);
    about->description = text_of(builder, root, ABOUT_DESCRIPTION);
    about->version = text_of(builder, root, ABOUT_VERSION);
    about->author = text_of(builder, root, ABOUT_AUTHOR);
    about->license = text_of(builder, root, ABOUT_LICENSE);
    metadata->subgraphs = pnn_flat_tables(root, ABOUT_SUBGRAPHS);
    if (metadata->subgraphs.count)
        about->graph_description = text_of(
            builder, pnn_flat_table_at(metadata->subgraphs, 0, "subgraph"), GRAPH_DESCRIPTION);
}

static const float *read_floats(pnn_builder *builder, pnn_flat_table table, size_t field,
                                size_t *count) {
    pnn_flat_vector stored = pnn_flat_scalars(table, field, sizeof(float));
    float *values = stored.count ? pnn_builder_elements(builder, stored.count * sizeof *values) : 0;
    *count = values ? stored.count : 0;
    for (size_t i = 0; i < *count; i++) values[i] = pnn_flat_float_at(stored, i);
    return values;
}

static void read_normalization(pnn_builder *builder, pnn_flat_table options,
                               pnn_port_metadata *port) {
    port->mean = read_floats(builder, options, NORMALIZATION_MEAN, &port->mean_count);
    port->deviation =
        read_floats(builder, options, NORMALIZATION_DEVIATION, &port->deviation_count);
    bool is_usable = true;
    for (size_t i = 0; i < port->mean_count; i++) is_usable &= isfinite(port->mean[i]) != 0;
    for (size_t i = 0; i < port->deviation_count; i++)
        is_usable &= isfinite(port->deviation[i]) && port->deviation[i] > 0;
    if (is_usable) return;
    port->mean_count = port->deviation_count = 0;
    pnn_flat_fail(options.buffer, PNN_BAD_MODEL, "'%s' has a mean or a deviation that cannot be",
                  port->origin);
}

static void read_port(pnn_builder *builder, pnn_flat_table table, pnn_port_metadata *port) {
    port->title = text_of(builder, table, PORT_NAME);
    port->description = text_of(builder, table, PORT_DESCRIPTION);
    pnn_flat_table content = pnn_flat_child(table, PORT_CONTENT);
    if (pnn_flat_uint8(content, UNION_TYPE) == CONTENT_AUDIO)
        port->sample_rate =
            pnn_flat_uint32(pnn_flat_child(content, UNION_VALUE), AUDIO_SAMPLE_RATE);
    pnn_flat_vector units = pnn_flat_tables(table, PORT_UNITS);
    for (size_t i = 0; i < units.count && !port->mean_count; i++) {
        pnn_flat_table unit = pnn_flat_table_at(units, i, "unit");
        if (pnn_flat_uint8(unit, UNION_TYPE) == UNIT_NORMALIZATION)
            read_normalization(builder, pnn_flat_child(unit, UNION_VALUE), port);
    }
    /* Any further label files are translations. */
    pnn_flat_vector files = pnn_flat_tables(table, PORT_FILES);
    for (size_t i = 0; i < files.count && !*port->label_file; i++) {
        pnn_flat_table file = pnn_flat_table_at(files, i, "file");
        uint8_t type = pnn_flat_uint8(file, FILE_TYPE);
        if (type == FILE_AXIS_LABELS || type == FILE_VALUE_LABELS)
            port->label_file = text_of(builder, file, FILE_NAME);
    }
}

void pnn_tflite_describe_port(pnn_tflite_metadata *metadata, pnn_tflite_subgraph *graph,
                              bool is_output, size_t position) {
    pnn_port_metadata *port = pnn_builder_port_metadata(graph->builder, is_output);
    if (!port) return;
    int32_t index = pnn_flat_int32_at(is_output ? graph->outputs : graph->inputs, position);
    pnn_tflite_declared tensor = pnn_tflite_declare(graph, index);
    port->origin = text_of(graph->builder, tensor.table, TENSOR_NAME);
    port->origin_index = (size_t)index;
    port->saved_shape = pnn_tflite_saved_shape(&tensor);
    port->shape = tensor.open_shape;
    if (graph->index >= metadata->subgraphs.count) return;
    pnn_flat_vector ports =
        pnn_flat_tables(pnn_flat_table_at(metadata->subgraphs, graph->index, "subgraph"),
                        is_output ? GRAPH_OUTPUTS : GRAPH_INPUTS);
    if (position < ports.count)
        read_port(graph->builder, pnn_flat_table_at(ports, position, "tensor"), port);
}

void pnn_tflite_close_metadata(const pnn_tflite_metadata *metadata, pnn_builder *builder) {
    pnn_builder_metadata(builder)->fault =
        pnn_builder_text(builder, metadata->message, strlen(metadata->message));
}
