/* The processor time that each stage takes, from a model's file to its first result, in a new
 * process. Every input is bound to the same memory. */
#include <string.h>
#include <unistd.h>

#include "figures.h"
#include "support.h"

enum { INPUT_BYTES = 1 << 24 };

static void end_stage(const char *name, double *began_ns) {
    double now_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    if (name) emit(name, now_ns - *began_ns);
    *began_ns = now_ns;
}

/* Floats are 0, and integers -1. */
static pnn_request *make_request(pnn_network *network, void *zeros) {
    static int64_t ones[PNN_MAX_RANK];
    memset(ones, 0xff, sizeof ones);
    const pnn_entry_info *entry = pnn_network_entry(network, 0);
    pnn_request *request;
    check(pnn_request_create(network, NULL, &request, message_room()));
    for (size_t i = 0; i < entry->input_count; i++) {
        bool is_float = entry->inputs[i]->type == PNN_FLOAT32;
        pnn_binding input = {sizeof input, .index = i, .data = is_float ? zeros : ones,
                             .length = is_float ? INPUT_BYTES : sizeof ones,
                             .shape = entry->inputs[i]->default_shape};
        check(pnn_request_bind_inputs(request, &input, 1, message_room()));
    }
    for (size_t i = 0; i < entry->output_count; i++) {
        pnn_binding output = {sizeof output, .index = i, .held = true};
        check(pnn_request_bind_outputs(request, &output, 1, message_room()));
    }
    return request;
}

static void time_stages(const char *path) {
    static float zeros[INPUT_BYTES / sizeof(float)];
    double began_ns = 0;
    pnn_model *model;
    pnn_network *network;
    end_stage(NULL, &began_ns);
    check(pnn_model_load(path, NULL, &model, message_room()));
    end_stage("load", &began_ns);
    check(pnn_network_prepare(model, NULL, &network, message_room()));
    end_stage("prepare", &began_ns);
    pnn_context *context = make_context(network, NULL);
    pnn_request *request = make_request(network, zeros);
    check(pnn_context_plan(context, request, NULL, message_room()));
    end_stage("plan", &began_ns);
    check(pnn_run(context, request, NULL, message_room()));
    end_stage("first_run", &began_ns);
}

void measure_stages(const settings *given) {
    for (size_t round = 0; round < given->rounds; round++) {
        pid_t process = start_process();
        if (process == 0) {
            time_stages(given->model);
            _exit(0);
        }
        join_process(process);
    }
}
