#include "inputs.h"
#include "outputs.h"
#include "subcommands.h"

static bool gather(session *work, cJSON *report) {
    const char *label_path = work->options->labels;
    labels names = {0};
    bool done = session_prepare(work, report) && (!label_path || labels_read(label_path, &names)) &&
                inputs_read(work, MISSING_IS_AN_ERROR, report) && session_bind(work) &&
                outputs_check_labels(work, &names) && session_run(work) &&
                outputs_report(work, &names, report);
    if (done) {
        json_add_count(report, "bytes_copied", pnn_request_report(work->request)->bytes_copied);
    }
    labels_free(&names);
    return done;
}

static void print(const cJSON *report) {
    inputs_print(report);
    outputs_print(report);
}

const subcommand run_subcommand = {
    .name = "run",
    .arguments = "MODEL --input [NAME=]FILE",
    .summary = "Run a model once, and show its top classes or a summary of its outputs",
    .gather = gather,
    .print = print,
};
