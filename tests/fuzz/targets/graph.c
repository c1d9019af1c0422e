/* Well-formed graphs with hostile shapes, attributes, indexes and quantisation. Where nothing is
 * real, the backends must give the same bits. */
#include "../graph_script.h"
#include "model/model.h"
#include "ops/elementwise/elements.h"

static bool has_reals(const pnn_program *program) {
    for (size_t g = 0; g < program->graph_count; g++)
        for (size_t t = 0; t < program->graphs[g]->tensor_count; t++) {
            pnn_type type = program->graphs[g]->tensors[t]->info.type;
            if (pnn_is_real(type) || type == PNN_COMPLEX64) return true;
        }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial tuned = {.random = {digest(data, size)}};
    script text = open_script(data, size);
    pnn_model *model = build_script(&text, &tuned);
    if (model) {
        bool is_portable = one_in(&tuned.random, 4);
        trial plain = tuned;
        run_on_backends(&plain, model, "reference");
        run_on_backends(&tuned, model, is_portable ? "cpu:portable,reference" : "cpu,reference");
        if (plain.status == PNN_OK && tuned.status == PNN_OK && plain.runs == tuned.runs &&
            !has_reals(&model->program))
            REQUIRE(plain.output_digest == tuned.output_digest);
    }
    pnn_model_release(model);
    close_script(&text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return mutate_graph(data, size, capacity, seed);
}
