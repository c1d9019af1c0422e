#include "audio.h"
#include "batch.h"
#include "inputs.h"
#include "names.h"
#include "outputs.h"
#include "saving.h"
#include "subcommands.h"
#include "windows.h"

static bool run_inputs(session *work, destinations to, cJSON *report) {
    const options *chosen = work->options;
    size_t top = chosen->top ? chosen->top : work->folder ? 1 : 5;
    if (!session_bind(work) || !session_warm_up(work)) return false;
    bool has_windows = work->sound.input && audio_window_count(&work->sound) > 1;
    if (has_windows && to.drawing)
        return fail("--draw cannot be given with several windows of audio");
    bool done = has_windows ? windows_run(work, top, to.output_folder, report)
                            : session_run(work) && session_fetch_outputs(work) &&
                                  outputs_report(work, work->outputs, top, to.drawing, report) &&
                                  (!to.output_folder ||
                                   saving_write(work, work->outputs, to.output_folder, report));
    if (!done) return false;
    session_report_copies(work, report);
    if (chosen->dump_folder) json_add_text(report, "dump_folder", chosen->dump_folder);
    return !chosen->trace || session_write_trace(work, report);
}

static bool gather(session *work, cJSON *report) {
    const options *chosen = work->options;
    if (!session_prepare(work, report) || !names_read(work) ||
        !inputs_read(work, FOLDER_IS_ALLOWED, report) ||
        (chosen->trace && !session_new_context(work, true))) {
        return false;
    }
    if (work->folder) return batch_run(work, run_inputs);
    if (chosen->drawing && !is_writable_picture(chosen->drawing)) {
        return fail("--draw takes a name that ends in .png, .jpg or .bmp, not %s", chosen->drawing);
    }
    return run_inputs(work, (destinations){chosen->output_folder, chosen->drawing}, report);
}

static void print(const cJSON *report) {
    session_print_cache(report);
    inputs_print(report);
    windows_print(report);
    outputs_print(report);
    const char *dumps = json_text(report, "dump_folder"), *trace = json_text(report, "trace");
    if (dumps) say_field("dumps", "written to %s", dumps);
    if (trace) say_field("trace", "written to %s", trace);
}

const subcommand run_subcommand = {
    .name = "run",
    .arguments = "MODEL --input [NAME=]FILE",
    .summary = "Run a model, and show its top classes, its boxes or a summary of its outputs",
    .gather = gather,
    .print = print,
};
