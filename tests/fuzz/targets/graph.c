/* Well-formed graphs with hostile shapes, attributes, indexes and quantisation. */
#include "../graph_script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial self = {.random = {digest(data, size)}};
    script text = open_script(data, size);
    pnn_model *model = build_script(&text, &self);
    if (model) exercise(&self, model);
    pnn_model_release(model);
    close_script(&text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return mutate_graph(data, size, capacity, seed);
}
