#include "inputs.h"
#include "outputs.h"
#include "subcommands.h"

static bool run_once(session *work, cJSON *report) {
    const options *chosen = work->options;
    if (chosen->trace && !session_new_context(work, true)) return false;
    if (!session_warm_up(work) || !session_run(work) || !session_fetch_outputs(work)) return false;
    session_report_copies(work, report);
    if (chosen->dump_folder) json_add_text(report, "dump_folder", chosen->dump_folder);
    return !chosen->trace || session_write_trace(work, report);
}

static bool gather(session *work, cJSON *report) {
    const char *label_path = work->options->labels;
    labels names = {0};
    bool done = session_prepare(work, report) && (!label_path || labels_read(label_path, &names)) &&
                inputs_read(work, MISSING_IS_AN_ERROR, report) && session_bind(work) &&
                run_once(work, report) && outputs_check_labels(work, &names) &&
                outputs_report(work, &names, report);
    labels_free(&names);
    return done;
}

static void print(const cJSON *report) {
    session_print_cache(report);
    inputs_print(report);
    outputs_print(report);
    const char *dumps = json_text(report, "dump_folder"), *trace = json_text(report, "trace");
    if (dumps) say_field("dumps", "written to %s", dumps);
    if (trace) say_field("trace", "written to %s", trace);
}

const subcommand run_subcommand = {
    .name = "run",
    .arguments = "MODEL --input [NAME=]FILE",
    .summary = "Run a model once, and show its top classes or a summary of its outputs",
    .gather = gather,
    .print = print,
};
