#include "paced.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "timing.h"

static void sleep_until(double ms) {
    long long ns = llround(ms * 1e6);
    struct timespec until = {ns / 1000000000, ns % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

bool paced_measure(session *work, cJSON *report) {
    double period = work->options->period_ms;
    budget limit = budget_start(work->options->runs);
    double *times = new_array(limit.most, sizeof *times);
    double due = now_ms() + period;
    size_t count = 0, late = 0;
    bool done = true;
    do {
        sleep_until(due);
        double start = now_ms();
        done = session_run(work);
        double end = now_ms();
        times[count++] = end - start;
        /* The frames that a late run overlaps are dropped, so that one delay is counted once. */
        double periods = fmax(ceil((end - due) / period), 1);
        late += periods > 1;
        due += periods * period;
    } while (done && budget_allows(&limit, count, due));

    cJSON *paced = cJSON_AddObjectToObject(report, "paced");
    cJSON_AddNumberToObject(paced, "period_ms", period);
    json_add_count(paced, "runs", count);
    json_add_count(paced, "late", late);
    describe_times(times, count, cJSON_AddObjectToObject(paced, "run_ms"));
    free(times);
    return done;
}

void paced_print(const cJSON *paced) {
    const cJSON *times = json_item(paced, "run_ms");
    say_field(
        "paced", "p50 %.4g ms, p99 %.4g, maximum %.4g (%.0f runs, one every %g ms, %.0f late)",
        json_number(times, "p50"), json_number(times, "p99"), json_number(times, "maximum"),
        json_number(paced, "runs"), json_number(paced, "period_ms"), json_number(paced, "late"));
}
