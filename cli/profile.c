#include "profile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "timing.h"

enum { MOST_RUNS = 200 }; /* Enough for a steady median. */

/* Multiply-adds a second on all threads, by the first backend that can measure it, else NaN. */
static double measure_peak(const session *work) {
    for (size_t index = 0; pnn_network_backend(work->network, index); index++) {
        double peak = pnn_network_measure_peak(work->network, index);
        if (peak > 0) return peak * (double)work->threads;
    }
    return NAN;
}

static void add_work(cJSON *object, double ms, double multiply_adds, double peak) {
    cJSON_AddNumberToObject(object, "ms", ms);
    cJSON_AddNumberToObject(object, "multiply_adds", multiply_adds);
    cJSON_AddNumberToObject(object, "share_of_peak",
                            multiply_adds > 0 ? multiply_adds / (ms / 1e3) / peak : NAN);
}

static void describe(const session *work, double *times, size_t runs, cJSON *profile) {
    double peak = measure_peak(work), total_ms = 0, total_multiply_adds = 0;
    cJSON_AddNumberToObject(profile, "peak_multiply_adds_per_second", peak);
    cJSON *steps = cJSON_AddArrayToObject(profile, "steps");
    for (size_t index = 0; index < work->plan->step_count; index++) {
        const pnn_step_info *step = work->plan->steps[index];
        sort_times(times + index * runs, runs);
        double ms = percentile(times + index * runs, runs, 50);
        cJSON *item = json_append(steps);
        json_add_text(item, "name", step->name);
        json_add_text(item, "backend", step->backend);
        json_set_shape(item, &step->shape);
        json_add_nodes(item, step->nodes, step->node_count);
        add_work(item, ms, (double)step->multiply_adds, peak);
        total_ms += ms;
        total_multiply_adds += (double)step->multiply_adds;
    }
    add_work(profile, total_ms, total_multiply_adds, peak);
}

bool profile_measure(session *work, size_t runs, cJSON *report) {
    /* The first run, which allocates, is not counted. */
    if (!session_new_context(work, true) || !session_plan(work) || !session_run(work)) return false;
    if (runs > MOST_RUNS) runs = MOST_RUNS;
    size_t step_count = work->plan->step_count;
    double *times = new_array(step_count * runs, sizeof *times);
    size_t run = 0;
    for (; run < runs && session_run(work); run++) {
        const pnn_step_time *steps = pnn_context_profile(work->context);
        for (size_t step = 0; step < step_count; step++) {
            times[step * runs + run] = (double)steps[step].duration_ns / 1e6;
        }
    }
    if (run == runs) describe(work, times, runs, cJSON_AddObjectToObject(report, "profile"));
    free(times);
    return run == runs;
}

static short_text share_text(double share) {
    short_text result = {"-"};
    if (isfinite(share)) snprintf(result.text, sizeof result.text, "%.1f%%", 100 * share);
    return result;
}

void profile_print(const cJSON *profile) {
    double peak = json_number(profile, "peak_multiply_adds_per_second");
    double total_ms = json_number(profile, "ms");
    if (peak > 0) say_field("peak", "%.1f G float32 multiply-adds a second", peak / 1e9);
    say("%s", "");
    say("%5s %9s %7s %8s  %-10s %-18s %s", "step", "ms", "of run", "of peak", "backend", "output",
        "kernel");
    size_t index = 0;
    for (cJSON *step = json_first(profile, "steps"); step; step = step->next) {
        const char *backend = json_text(step, "backend");
        double ms = json_number(step, "ms");
        say("%5zu %9.4f %7s %8s  %-10s %-18s %s", index++, ms, share_text(ms / total_ms).text,
            share_text(json_number(step, "share_of_peak")).text, backend ? backend : "-",
            json_shape_text(step).text, json_text(step, "name"));
    }
    say("%5s %9.4f %7s %8s", "all", total_ms, "",
        share_text(json_number(profile, "share_of_peak")).text);
}
