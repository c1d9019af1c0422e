/* Takes the samples for one figure. `python -m bench.execution` runs it. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "figures.h"

static const struct {
    const char *name;
    void (*measure)(const settings *given);
} figures[] = {
    {"rebound", measure_rebound},     {"round-trip", measure_round_trip},
    {"streams", measure_streams},     {"overload", measure_overload},
    {"cancel", measure_cancel},       {"idle", measure_idle},
    {"memory", measure_memory},       {"start", measure_start},
    {"denormals", measure_denormals}, {"stages", measure_stages},
};

int main(int argc, char **argv) {
    if (argc != 6) errx(2, "give FIGURE MODEL ROUNDS ROUND_NS FOLDER");
    /* So that a forked child inherits no unwritten samples. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    settings given = {argv[2], strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10), argv[5]};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        if (strcmp(argv[1], figures[i].name) != 0) continue;
        figures[i].measure(&given);
        return 0;
    }
    errx(2, "there is no figure named %s", argv[1]);
}
