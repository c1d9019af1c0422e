/* Bytes that the process gains from a network and eight contexts that have each run, with their
 * inputs and outputs. bench/interpreters.py measures LiteRT in the same way. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "figures.h"
#include "support.h"

enum { CONTEXTS = 8 };

/* Resident memory that no file backs. */
static double anonymous_bytes(void) {
    static const char path[] = "/proc/self/smaps_rollup", label[] = "\nAnonymous:";
    FILE *file = fopen(path, "r");
    if (!file) err(1, "%s", path);
    char text[4096];
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *line = strstr(text, label);
    if (!line) errx(1, "%s gives no anonymous memory", path);
    return 1024 * strtod(line + strlen(label), NULL);
}

void measure_memory(const settings *given) {
    double before = anonymous_bytes();
    pnn_network *network = load_network(given->model, NULL);
    pnn_context *contexts[CONTEXTS];
    job jobs[CONTEXTS];
    for (size_t i = 0; i < CONTEXTS; i++) {
        contexts[i] = make_context(network, NULL);
        jobs[i] = make_job(network, contexts[i]);
        run_job(contexts[i], &jobs[i]);
        emit("contexts", anonymous_bytes() - before);
    }
    for (size_t i = 0; i < CONTEXTS; i++) {
        release_job(&jobs[i]);
        pnn_context_release(contexts[i]);
    }
    pnn_network_release(network);
}
