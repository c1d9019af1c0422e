#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inputs.h"
#include "profile.h"
#include "subcommands.h"
#include "timing.h"

/* Without --runs. */
enum { BUDGET_MS = 1000, FEWEST_RUNS = 10, MOST_RUNS = 100000 };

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
    bool done = session_bind(work) && session_run(work);
    cJSON_AddNumberToObject(report, "first_run_ms", now_ms() - start);
    return done;
}

static void describe_times(double *times, size_t count, cJSON *object) {
    double sum = 0;
    for (size_t index = 0; index < count; index++) sum += times[index];
    sort_times(times, count);
    cJSON_AddNumberToObject(object, "minimum", times[0]);
    cJSON_AddNumberToObject(object, "p50", percentile(times, count, 50));
    cJSON_AddNumberToObject(object, "p90", percentile(times, count, 90));
    cJSON_AddNumberToObject(object, "p99", percentile(times, count, 99));
    cJSON_AddNumberToObject(object, "maximum", times[count - 1]);
    cJSON_AddNumberToObject(object, "mean", sum / (double)count);
}

static bool time_runs(session *work, size_t *count, cJSON *report) {
    size_t asked = work->options->runs;
    size_t fewest = asked ? asked : FEWEST_RUNS, most = asked ? asked : MOST_RUNS;
    double *times = new_array(most, sizeof *times);
    double start = now_ms(), deadline = start + BUDGET_MS;
    bool done = true;
    *count = 0;
    do {
        done = session_run(work);
        double end = now_ms();
        times[(*count)++] = end - start;
        start = end;
    } while (done && *count < most && (*count < fewest || start < deadline));
    json_add_count(report, "runs", *count);
    describe_times(times, *count, cJSON_AddObjectToObject(report, "run_ms"));
    free(times);
    return done;
}

static bool gather(session *work, cJSON *report) {
    size_t runs = 0;
    if (!session_prepare(work, report) || !inputs_read(work, MISSING_IS_RANDOM, report) ||
        !time_first_run(work, report) || !time_runs(work, &runs, report)) {
        return false;
    }
    cJSON_AddNumberToObject(report, "peak_memory_bytes", peak_memory_bytes());
    json_add_count(report, "weight_bytes", pnn_network_weight_bytes(work->network));
    json_add_count(report, "arena_bytes", work->plan->arena_bytes);
    json_add_count(report, "bytes_copied", pnn_request_report(work->request)->bytes_copied);
    return !work->options->profile || profile_measure(work, runs, report);
}

static void print(const cJSON *report) {
    session_print(report);
    inputs_print(report);
    double load = json_number(report, "load_ms"), prepare = json_number(report, "prepare_ms");
    say_field("load", "%.4g ms (%.4g to read, %.4g to prepare)", load + prepare, load, prepare);
    say_field("first run", "%.4g ms", json_number(report, "first_run_ms"));
    const cJSON *times = json_item(report, "run_ms");
    say_field("run", "p50 %.4g ms, p90 %.4g, p99 %.4g (%.0f runs, from %.4g to %.4g)",
              json_number(times, "p50"), json_number(times, "p90"), json_number(times, "p99"),
              json_number(report, "runs"), json_number(times, "minimum"),
              json_number(times, "maximum"));
    say_field("memory", "peak %s in the process; weights %s, arena %s",
              bytes_text(json_number(report, "peak_memory_bytes")).text,
              bytes_text(json_number(report, "weight_bytes")).text,
              bytes_text(json_number(report, "arena_bytes")).text);
    say_field("copied", "%s a run", bytes_text(json_number(report, "bytes_copied")).text);
    if (json_item(report, "profile")) profile_print(json_item(report, "profile"));
}

const subcommand bench_subcommand = {
    .name = "bench",
    .arguments = "MODEL",
    .summary = "Time a model, on seeded random inputs unless given others",
    .gather = gather,
    .print = print,
};
