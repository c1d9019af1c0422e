#ifndef PINNACE_CLI_TIMING_H
#define PINNACE_CLI_TIMING_H

#include "json.h"

/* On the monotonic clock. */
double now_ms(void);

/* How long a measurement goes on: for --runs, or else for a second and at least a few runs. */
typedef struct budget {
    size_t fewest, most;
    double end_ms;
} budget;

budget budget_start(size_t runs);

/* Whether another run may start at `at_ms`, after `count` others. */
bool budget_allows(const budget *self, size_t count, double at_ms);

void sort_times(double *times, size_t count);

/* The smallest of the sorted times that `percent` of them do not exceed. `count` is at least 1. */
double percentile(const double *sorted, size_t count, size_t percent);

/* Sorts the times, and adds their percentiles, extremes and mean to the object. */
void describe_times(double *times, size_t count, cJSON *object);

#endif
