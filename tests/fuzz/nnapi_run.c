/* The lines that compile and run. targets/nnapi.c lists them. */
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "nnapi_script.h"

enum { LOOP_NS = 10000000, MOST_SLACK = 4096 };

/* How an argument is given. */
enum { TYPED, UNTYPED, IN_A_FILE, IN_THE_NEWEST_MEMORY, OMITTED };

static void set_argument(client *self, bool is_output, int64_t index, int64_t way, int64_t slack) {
    const scripted_model *model = NEWEST(self->models);
    if (!model) return;
    argument given = model->arguments[model->ports[is_output][(size_t)index % LONGEST_LIST]];
    size_t length = given.length + (size_t)slack, offset = 0;
    if (length > given.length + MOST_SLACK) length = 0;
    void *data = script_memory(&self->text, length);
    if (given.data) memcpy(data, given.data, length < given.length ? length : given.length);
    const ANeuralNetworksOperandType *type = way == UNTYPED ? NULL : &given.type;
    const ANeuralNetworksMemory *memory = NEWEST(self->memories);
    if (way == IN_A_FILE) memory = memory_with(self, data, length, offset = (size_t)index % 3);
    if (way == IN_THE_NEWEST_MEMORY) length = (size_t)slack;
    if (way == OMITTED) data = NULL, length = 0;
    ANeuralNetworksExecution *execution = NEWEST(self->executions);
    if (way == IN_A_FILE || way == IN_THE_NEWEST_MEMORY)
        (is_output ? ANeuralNetworksExecution_setOutputFromMemory
                   : ANeuralNetworksExecution_setInputFromMemory)(execution, (int32_t)index, type,
                                                                  memory, offset, length);
    else if (is_output)
        ANeuralNetworksExecution_setOutput(execution, (int32_t)index, type, data, length);
    else
        ANeuralNetworksExecution_setInput(execution, (int32_t)index, type, data, length);
}

static void set_arguments(client *self, bool is_output, int64_t way, int64_t slack) {
    const scripted_model *model = NEWEST(self->models);
    for (size_t i = 0; model && i < model->port_counts[is_output]; i++)
        set_argument(self, is_output, (int64_t)i, way, slack);
}

static void query(client *self, int32_t index) {
    ANeuralNetworksExecution *execution = NEWEST(self->executions);
    uint32_t rank = 0;
    uint64_t duration;
    ANeuralNetworksExecution_getDuration(execution, index, &duration);
    int result = ANeuralNetworksExecution_getOutputOperandRank(execution, index, &rank);
    if (result == ANEURALNETWORKS_NO_ERROR || result == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE)
        ANeuralNetworksExecution_getOutputOperandDimensions(
            execution, index, script_memory(&self->text, rank * sizeof rank));
}

#define IS(text) (strcmp(word, text) == 0)

static void follow_compilation_line(client *self, const char *word, const int64_t *numbers) {
    ANeuralNetworksModel *model = self->models.count ? NEWEST(self->models)->handle : NULL;
    ANeuralNetworksCompilation *compilation = NEWEST(self->compilations);
    const ANeuralNetworksDevice *devices[2];
    uint32_t count = choose_devices(numbers[0], devices), answer;
    if (IS("compilation"))
        (void)(count ? ADD(self->compilations, ANeuralNetworksCompilation_createForDevices, model,
                           devices, count)
                     : ADD(self->compilations, ANeuralNetworksCompilation_create, model));
    if (IS("preference"))
        ANeuralNetworksCompilation_setPreference(compilation, (int32_t)numbers[0]);
    if (IS("priority")) ANeuralNetworksCompilation_setPriority(compilation, (int)numbers[0]);
    if (IS("hurry")) ANeuralNetworksCompilation_setTimeout(compilation, (uint64_t)numbers[0]);
    if (IS("compile")) ANeuralNetworksCompilation_finish(compilation);
    if (IS("alignment"))
        ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
            compilation, (uint32_t)numbers[0], &answer);
    if (IS("burst")) (void)ADD(self->bursts, ANeuralNetworksBurst_create, compilation);
    if (IS("execution") && ADD(self->executions, ANeuralNetworksExecution_create, compilation))
        ANeuralNetworksExecution_setLoopTimeout(NEWEST(self->executions), LOOP_NS);
}

static void follow_execution_line(client *self, const char *word, const int64_t *numbers) {
    ANeuralNetworksExecution *execution = NEWEST(self->executions);
    if (IS("padding")) ANeuralNetworksExecution_enableInputAndOutputPadding(execution, numbers[0]);
    if (IS("reusable")) ANeuralNetworksExecution_setReusable(execution, numbers[0]);
    if (IS("timed")) ANeuralNetworksExecution_setMeasureTiming(execution, numbers[0]);
    if (IS("timeout")) ANeuralNetworksExecution_setTimeout(execution, (uint64_t)numbers[0]);
    if (IS("set_input") || IS("set_output"))
        set_argument(self, IS("set_output"), numbers[0], numbers[1], numbers[2]);
    if (IS("set_inputs") || IS("set_outputs"))
        set_arguments(self, IS("set_outputs"), numbers[0], numbers[1]);
    if (IS("compute")) ANeuralNetworksExecution_compute(execution);
    if (IS("burst_compute")) ANeuralNetworksExecution_burstCompute(execution, NEWEST(self->bursts));
    if (IS("start")) (void)ADD(self->events, ANeuralNetworksExecution_startCompute, execution);
    if (IS("start_after"))
        (void)ADD(self->events, ANeuralNetworksExecution_startComputeWithDependencies, execution,
                  (const ANeuralNetworksEvent *const *)self->events.list + 1,
                  (uint32_t)self->events.count, (uint64_t)numbers[0]);
    if (IS("wait")) ANeuralNetworksEvent_wait(NEWEST(self->events));
    if (IS("query")) query(self, (int32_t)numbers[0]);
    if (IS("fence")) {
        int signalled = eventfd(1, 0);
        (void)ADD(self->events, ANeuralNetworksEvent_createFromSyncFenceFd, signalled);
        close(signalled);
    }
}

static int create_description(void *unused, ANeuralNetworksMemoryDesc **description) {
    (void)unused;
    return ANeuralNetworksMemoryDesc_create(description);
}

static void follow_memory_line(client *self, const char *word, const int64_t *numbers) {
    ANeuralNetworksMemoryDesc *description = NEWEST(self->descriptions);
    ANeuralNetworksCompilation *compilation = NEWEST(self->compilations);
    uint32_t first = (uint32_t)numbers[0];
    if (IS("description")) (void)ADD(self->descriptions, create_description, NULL);
    if (IS("input_role"))
        ANeuralNetworksMemoryDesc_addInputRole(description, compilation, first, 1);
    if (IS("output_role"))
        ANeuralNetworksMemoryDesc_addOutputRole(description, compilation, first, 1);
    if (IS("dimensions"))
        ANeuralNetworksMemoryDesc_setDimensions(
            description, first % 3, (uint32_t[]){(uint32_t)numbers[1], (uint32_t)numbers[2]});
    if (IS("described")) ANeuralNetworksMemoryDesc_finish(description);
    if (IS("allocate"))
        (void)ADD(self->memories, ANeuralNetworksMemory_createFromDesc, description);
    if (IS("copy"))
        ANeuralNetworksMemory_copy(ANY(self->memories, numbers[0]),
                                   ANY(self->memories, numbers[1]));
}

void follow_run_line(client *self, const char *word) {
    int64_t numbers[3];
    for (size_t i = 0; i < COUNT(numbers); i++) numbers[i] = next_integer(&self->text);
    follow_compilation_line(self, word, numbers);
    follow_execution_line(self, word, numbers);
    follow_memory_line(self, word, numbers);
}
