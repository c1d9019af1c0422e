/* Nanoseconds from a model's file to its network, and on to the first result, each time in a new
 * process. The model and the cache are both in the system's page cache. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "figures.h"
#include "support.h"

typedef struct way {
    const char *name;
    const char *folder;
    const char *token;
} way;

static pnn_network *start(const char *model, const way *how) {
    pnn_network_options options = {sizeof options, .cache_folder = how->folder,
                                   .cache_token = how->token,
                                   .cache_token_length = how->token ? strlen(how->token) : 0};
    return load_network(model, &options);
}

static void fill_cache(const char *model, const way *how) { (void)start(model, how); }

static void time_start(const char *model, const way *how) {
    uint64_t began_ns = pnn_now_ns();
    pnn_network *network = start(model, how);
    uint64_t prepared_ns = pnn_now_ns();
    pnn_context *context = make_context(network, NULL);
    job work = make_job(network, context);
    run_job(context, &work);
    uint64_t ran_ns = pnn_now_ns();

    if (how->folder && pnn_network_cache(network)->result != PNN_CACHE_HIT)
        errx(1, "the cache in %s missed", how->folder);
    char series[32];
    snprintf(series, sizeof series, "%s_prepared", how->name);
    emit(series, (double)(prepared_ns - began_ns));
    snprintf(series, sizeof series, "%s_ran", how->name);
    emit(series, (double)(ran_ns - began_ns));
}

static void in_new_process(void (*action)(const char *, const way *), const char *model,
                           const way *how) {
    pid_t process = start_process();
    if (process == 0) {
        action(model, how);
        _exit(0);
    }
    join_process(process);
}

void measure_start(const settings *given) {
    const way ways[] = {
        {"cold", NULL, NULL}, {"cached", given->folder, NULL}, {"token", given->folder, "1"}};
    size_t count = sizeof ways / sizeof *ways;
    for (size_t i = 0; i < count; i++) in_new_process(fill_cache, given->model, &ways[i]);
    for (size_t round = 0; round < given->rounds; round++)
        for (size_t i = 0; i < count; i++)
            in_new_process(time_start, given->model, &ways[(round + i) % count]);
}
