#include <string.h>

#include "base/hash.h"
#include "model/model.h"
#include "runtime/network.h"

/* Everything of variable length follows its length, so that no two models run together. */

static void add_number(pnn_hasher *hash, uint64_t number) {
    pnn_hasher_add(hash, &number, sizeof number);
}

static void add_bytes(pnn_hasher *hash, const void *bytes, size_t length) {
    add_number(hash, length);
    if (length) pnn_hasher_add(hash, bytes, length);
}

static void add_text(pnn_hasher *hash, const char *text) {
    add_bytes(hash, text, text ? strlen(text) : 0);
}

static void add_shape(pnn_hasher *hash, const pnn_shape *shape) {
    add_number(hash, (uint64_t)shape->rank);
    for (int i = 0; i < shape->rank; i++) add_number(hash, (uint64_t)shape->dims[i]);
}

static void add_tensor(pnn_hasher *hash, const pnn_tensor *tensor, bool with_elements) {
    const pnn_quantization *quantization = &tensor->info.quantization;
    add_number(hash, tensor->info.type);
    add_shape(hash, &tensor->info.shape);
    add_shape(hash, tensor->info.default_shape ? tensor->info.default_shape : &tensor->info.shape);
    add_number(hash, (uint64_t)quantization->axis);
    add_bytes(hash, quantization->scales, quantization->count * sizeof(float));
    add_bytes(hash, quantization->zero_points, quantization->count * sizeof(int32_t));
    add_number(hash, tensor->is_constant);
    if (tensor->is_constant && with_elements)
        add_bytes(hash, tensor->data, pnn_tensor_bytes(tensor));
}

static void add_operands(pnn_hasher *hash, pnn_tensor *const *operands, size_t count) {
    add_number(hash, count);
    for (size_t i = 0; i < count; i++)
        add_number(hash, operands[i] ? operands[i]->index : SIZE_MAX);
}

static void add_node(pnn_hasher *hash, const pnn_node *node) {
    add_text(hash, node->op->name);
    add_text(hash, node->device ? node->device->key : NULL);
    add_operands(hash, node->inputs, node->input_count);
    add_operands(hash, node->outputs, node->output_count);
    for (size_t i = 0; i < node->attribute_count; i++) {
        const pnn_attribute *attribute = &node->attributes[i];
        add_number(hash, (uint64_t)attribute->integer);
        add_bytes(hash, &attribute->real, sizeof attribute->real);
        if (attribute->integers)
            add_bytes(hash, attribute->integers, attribute->count * sizeof(int64_t));
        if (attribute->bytes) add_bytes(hash, attribute->bytes, attribute->count);
        add_text(hash, attribute->text);
    }
}

static void add_graph(pnn_hasher *hash, const pnn_graph *graph, bool with_elements) {
    add_number(hash, graph->tensor_count);
    for (size_t i = 0; i < graph->tensor_count; i++)
        add_tensor(hash, graph->tensors[i], with_elements);
    add_number(hash, graph->node_count);
    for (size_t i = 0; i < graph->node_count; i++) add_node(hash, graph->nodes[i]);
    add_number(hash, graph->output_count);
    for (size_t i = 0; i < graph->output_count; i++)
        add_number(hash, graph->outputs[i].tensor->index);
}

pnn_digest pnn_cache_key(const pnn_model *model, const pnn_network *network,
                         const pnn_network_options *options) {
    pnn_hasher hash;
    pnn_hasher_start(&hash);
    add_text(&hash, PNN_VERSION);
    add_number(&hash, network->backends.count);
    for (size_t i = 0; i < network->backends.count; i++) {
        const pnn_device *device = network->backends.devices[i];
        add_text(&hash, device->key);
        add_text(&hash, device->info.name);
        add_text(&hash, device->info.device);
        add_number(&hash, device->backend.packing_version);
    }
    add_bytes(&hash, options->cache_token, options->cache_token_length);
    /* The rewritten graphs count even with a token, so that a wrong token may give wrong numbers
     * but never weights of the wrong size. */
    for (size_t i = 0; i < model->program.graph_count; i++)
        add_graph(&hash, model->program.graphs[i], options->cache_token_length == 0);
    for (size_t i = 0; i < network->program.graph_count; i++)
        add_graph(&hash, network->program.graphs[i], false);
    XXH128_hash_t digest = pnn_hasher_long_digest(&hash);
    return (pnn_digest){{digest.high64, digest.low64}};
}
