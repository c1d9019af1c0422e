#include "timing.h"

#include <stdlib.h>

/* Without --runs. */
enum { BUDGET_MS = 1000, FEWEST_RUNS = 10, MOST_RUNS = 100000 };

double now_ms(void) { return (double)pnn_now_ns() / 1e6; }

budget budget_start(size_t runs) {
    return (budget){runs ? runs : FEWEST_RUNS, runs ? runs : MOST_RUNS, now_ms() + BUDGET_MS};
}

bool budget_allows(const budget *self, size_t count, double at_ms) {
    return count < self->most && (count < self->fewest || at_ms < self->end_ms);
}

static int compare_times(const void *left, const void *right) {
    double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

void sort_times(double *times, size_t count) { qsort(times, count, sizeof *times, compare_times); }

double percentile(const double *sorted, size_t count, size_t percent) {
    size_t rank = (count * percent + 99) / 100;
    return sorted[rank ? rank - 1 : 0];
}

void describe_times(double *times, size_t count, cJSON *object) {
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
