#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inputs.h"
#include "paced.h"
#include "profile.h"
#include "streams.h"
#include "subcommands.h"
#include "timing.h"

/* Not from getrusage, whose figure starts at that of the process that launched this one. */
static double peak_memory_bytes(void) {
    static const char key[] = "VmHWM:";
    double bytes = NAN;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) return bytes;
    for (char line[256]; fgets(line, sizeof line, status);) {
        if (strncmp(line, key, strlen(key)) == 0) bytes = 1024 * strtod(line + strlen(key), NULL);
    }
    fclose(status);
    return bytes;
}

static bool time_first_run(session *work, cJSON *report) {
    cJSON_AddNumberToObject(report, "load_ms", work->load_ms);
    cJSON_AddNumberToObject(report, "prepare_ms", work->prepare_ms);
    double start = now_ms();
    if (!session_bind(work) || !session_warm_up(work)) return false;
    if (work->options->warm_up) {
        cJSON_AddNumberToObject(report, "warm_up_ms", now_ms() - start);
        start = now_ms();
    }
    bool done = session_run(work);
    cJSON_AddNumberToObject(report, "first_run_ms", now_ms() - start);
    return done;
}

static bool time_runs(session *work, size_t *count, cJSON *report) {
    budget limit = budget_start(work->options->runs);
    double *times = new_array(limit.most, sizeof *times);
    double start = now_ms();
    bool done = true;
    *count = 0;
    do {
        done = session_run(work);
        double end = now_ms();
        times[(*count)++] = end - start;
        start = end;
    } while (done && budget_allows(&limit, *count, start));
    json_add_count(report, "runs", *count);
    describe_times(times, *count, cJSON_AddObjectToObject(report, "run_ms"));
    free(times);
    return done;
}

/* After the measurements, and not of a context's first run, which allocates. */
static bool trace_one_run(session *work, cJSON *report) {
    return session_new_context(work, true) && session_run(work) && session_run(work) &&
           session_write_trace(work, report);
}

static bool gather(session *work, cJSON *report) {
    const options *chosen = work->options;
    size_t runs = 0;
    if (!session_prepare(work, report) || !inputs_read(work, MISSING_IS_RANDOM, report) ||
        !time_first_run(work, report) || !time_runs(work, &runs, report) ||
        (chosen->period_ms > 0 && !paced_measure(work, report)) ||
        (chosen->streams && !streams_measure(work, report))) {
        return false;
    }
    cJSON_AddNumberToObject(report, "peak_memory_bytes", peak_memory_bytes());
    json_add_count(report, "weight_bytes", pnn_network_weight_bytes(work->network));
    json_add_count(report, "arena_bytes", work->plan->arena_bytes);
    session_report_copies(work, report);
    return (!chosen->profile || profile_measure(work, runs, report)) &&
           (!chosen->trace || trace_one_run(work, report));
}

static void print(const cJSON *report) {
    session_print(report);
    inputs_print(report);
    double load = json_number(report, "load_ms"), prepare = json_number(report, "prepare_ms");
    say_field("load", "%.4g ms (%.4g to read, %.4g to prepare)", load + prepare, load, prepare);
    if (json_item(report, "warm_up_ms")) {
        say_field("warm-up", "%.4g ms", json_number(report, "warm_up_ms"));
    }
    say_field("first run", "%.4g ms", json_number(report, "first_run_ms"));
    const cJSON *times = json_item(report, "run_ms");
    say_field("run", "p50 %.4g ms, p90 %.4g, p99 %.4g (%.0f runs, from %.4g to %.4g)",
              json_number(times, "p50"), json_number(times, "p90"), json_number(times, "p99"),
              json_number(report, "runs"), json_number(times, "minimum"),
              json_number(times, "maximum"));
    if (json_item(report, "paced")) paced_print(json_item(report, "paced"));
    if (json_item(report, "streams")) streams_print(json_item(report, "streams"));
    say_field("memory", "peak %s in the process; weights %s, arena %s",
              bytes_text(json_number(report, "peak_memory_bytes")).text,
              bytes_text(json_number(report, "weight_bytes")).text,
              bytes_text(json_number(report, "arena_bytes")).text);
    say_field("copied", "%s a run", bytes_text(json_number(report, "bytes_copied")).text);
    double transferred = json_number(report, "bytes_transferred");
    if (transferred > 0) {
        say_field("", "and %s of other tensors between backends", bytes_text(transferred).text);
    }
    if (json_item(report, "trace")) say_field("trace", "written to %s", json_text(report, "trace"));
    if (json_item(report, "profile")) profile_print(json_item(report, "profile"));
}

const subcommand bench_subcommand = {
    .name = "bench",
    .arguments = "MODEL",
    .summary = "Time a model, on seeded random inputs unless given others",
    .gather = gather,
    .print = print,
};
