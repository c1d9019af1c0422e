/* The figures of the execution benchmark. Each prints its samples with `emit`, taking turns between
 * the series that it compares; bench/execution.py pairs them and judges. */
#ifndef BENCH_FIGURES_H
#define BENCH_FIGURES_H

#include <stddef.h>
#include <stdint.h>

typedef struct settings {
    const char *model;
    size_t rounds;
    uint64_t round_ns;
    const char *folder; /* Empty, and the figure's to write in. */
} settings;

void measure_rebound(const settings *given);
void measure_round_trip(const settings *given);
void measure_streams(const settings *given);
void measure_overload(const settings *given);
void measure_cancel(const settings *given);
void measure_idle(const settings *given);
void measure_memory(const settings *given);
void measure_start(const settings *given);
void measure_denormals(const settings *given);
void measure_stages(const settings *given); /* For bench/scale.py. */

#endif
