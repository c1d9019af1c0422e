#ifndef PINNACE_CLI_TIMING_H
#define PINNACE_CLI_TIMING_H

#include <stddef.h>

/* On the monotonic clock. */
double now_ms(void);

void sort_times(double *times, size_t count);

/* The smallest of the sorted times that `percent` of them do not exceed. `count` is at least 1. */
double percentile(const double *sorted, size_t count, size_t percent);

#endif
