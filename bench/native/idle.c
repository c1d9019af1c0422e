/* What the threads of a pool and a queue use, from shortly after their last run. */
#include <sys/resource.h>
#include <time.h>

#include "figures.h"
#include "support.h"

enum { SETTLING_NS = 20000000 };

static long count_switches(int who) {
    struct rusage usage;
    getrusage(who, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The process's use less this thread's. The thread's readings enclose the process's, so that the
 * cost of reading is not taken for the others'. */
static void watch_other_threads(uint64_t duration_ns) {
    long own_switches = count_switches(RUSAGE_THREAD), all_switches = count_switches(RUSAGE_SELF);
    double own_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    double all_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    sleep_until(pnn_now_ns() + duration_ns);
    all_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID) - all_ns;
    own_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - own_ns;
    all_switches = count_switches(RUSAGE_SELF) - all_switches;
    own_switches = count_switches(RUSAGE_THREAD) - own_switches;
    emit("used", all_ns > own_ns ? all_ns - own_ns : 0);
    emit("wake_ups", all_switches > own_switches ? (double)(all_switches - own_switches) : 0);
    emit("watched", (double)duration_ns);
}

void measure_idle(const settings *given) {
    pnn_network *network = load_network(given->model, NULL);
    pnn_pool_options options = {sizeof options, .threads = 2};
    pnn_pool *pool;
    check(pnn_pool_create(&options, &pool, message_room()));
    pnn_queue *queue = make_queue(2, NULL);
    pnn_context *context = make_context(network, pool);
    job work = make_job(network, context);
    for (size_t round = 0; round < given->rounds; round++) {
        submit_and_wait(queue, context, work.request);
        sleep_until(pnn_now_ns() + SETTLING_NS);
        watch_other_threads(given->round_ns);
    }
    release_job(&work);
    pnn_context_release(context);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
    pnn_network_release(network);
}
