/* Sequences of NNAPI calls. */
#include "../exercise.h"
#include "../nnapi_script.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names. */
__typeof__(pnn_environment_create) __real_pnn_environment_create, __wrap_pnn_environment_create;

/* NNAPI has no way to set a memory limit. */
pnn_status __wrap_pnn_environment_create(const pnn_environment_options *options,
                                         pnn_environment **environment, pnn_error *error) {
    pnn_environment_options limited = {.size = sizeof limited};
    if (options) limited = *options;
    limited.memory_limit = MEMORY_LIMIT;
    return __real_pnn_environment_create(&limited, environment, error);
}
/* NOLINTEND(bugprone-reserved-identifier) */

#define FREE_ALL(objects, function)                                                                \
    while ((objects).count) function((objects).list[(objects).count--])

static void free_model(const scripted_model *model) { ANeuralNetworksModel_free(model->handle); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    client self = {.text = open_script(data, size)};
    while (next_line(&self.text)) {
        const char *word = next_word(&self.text);
        if (!follow_model_line(&self, word)) follow_run_line(&self, word);
    }
    FREE_ALL(self.events, ANeuralNetworksEvent_free);
    FREE_ALL(self.executions, ANeuralNetworksExecution_free);
    FREE_ALL(self.bursts, ANeuralNetworksBurst_free);
    FREE_ALL(self.descriptions, ANeuralNetworksMemoryDesc_free);
    FREE_ALL(self.compilations, ANeuralNetworksCompilation_free);
    FREE_ALL(self.models, free_model);
    FREE_ALL(self.memories, ANeuralNetworksMemory_free);
    close_script(&self.text);
    return 0;
}

static const char *call(size_t index) {
    static const char *const lines[] = {"model",
                                        "identify",
                                        "finish",
                                        "supported 1",
                                        "output t1",
                                        "compilation 1",
                                        "preference 0",
                                        "priority 110",
                                        "hurry 1",
                                        "compile",
                                        "alignment 0",
                                        "burst",
                                        "execution",
                                        "padding 1",
                                        "reusable 1",
                                        "timed 1",
                                        "timeout 1",
                                        "set_input 0 4 0",
                                        "set_input 0 3 0",
                                        "set_output 0 4 0",
                                        "set_output 0 3 0",
                                        "set_inputs 2 0",
                                        "set_outputs 2 0",
                                        "compute",
                                        "burst_compute",
                                        "start",
                                        "start_after 0",
                                        "wait",
                                        "query 0",
                                        "fence",
                                        "description",
                                        "input_role 0",
                                        "output_role 0",
                                        "dimensions 2 2 3",
                                        "described",
                                        "allocate",
                                        "copy 1 2",
                                        NULL};
    return lines[index];
}

static const char *role(size_t index) {
    return (const char *[]){"input", "constant", "mapped", "omitted", NULL}[index];
}

static const char *way_to_run(size_t index) {
    return (const char *[]){"compute", "burst_compute", "start", "start_after", NULL}[index];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static word_kind *const kinds[] = {call, operation_name, operand_type_name,
                                       role, way_to_run,     NULL};
    return mutate_script(data, size, capacity, seed, kinds);
}
