#include "runtime/executor.h"

#include "base/clock.h"
#include "base/pool.h"

typedef struct step_run {
    const pnn_step *step;
    pnn_task task; /* Thread 0's, for all of the units. */
    _Atomic pnn_status status;
    pnn_error *error;
} step_run;

/* Of the tasks that fail, the first gives the message. */
static void run_task(void *argument, size_t thread, size_t begin, size_t end, bool resumed) {
    step_run *run = argument;
    if (atomic_load_explicit(&run->status, memory_order_relaxed) != PNN_OK) return;
    pnn_task task = run->task;
    task.scratch = (char *)task.scratch + thread * run->step->scratch_stride;
    task.resumed = resumed;
    task.begin = begin;
    task.end = end;
    char text[256];
    text[0] = '\0';
    pnn_status status = run->step->spec.execute(&task, &(pnn_error){text, sizeof text, 0});
    if (status != PNN_OK &&
        atomic_compare_exchange_strong(&run->status, &(pnn_status){PNN_OK}, status))
        pnn_error_set(run->error, "%s", *text ? text : pnn_status_name(status));
}

static pnn_status run_step(const pnn_instance *instance, size_t index, pnn_pool *pool,
                           pnn_error *error) {
    const pnn_step *step = &instance->plan->steps[index];
    step_run run = {.step = step,
                    .task = {.config = step->spec.config,
                             .data = instance->data[index],
                             .slots = instance->slots + step->first_slot,
                             .scratch = instance->arena + step->scratch_offset},
                    .error = error};
    if (step->threads > 1)
        pnn_pool_run(pool, &(pnn_job){run_task, &run, step->spec.units, step->grain});
    else
        run_task(&run, 0, 0, step->spec.units, false);

    pnn_status status = atomic_load_explicit(&run.status, memory_order_relaxed);
    if (status != PNN_OK && step->spec.node_count) pnn_error_at_node(error, step->spec.nodes[0]);
    return status;
}

pnn_status pnn_execute(pnn_instance *instance, pnn_pool *pool, bool profile, pnn_error *error) {
    uint64_t start = profile ? pnn_now_ns() : 0;
    for (size_t i = 0; i < instance->plan->info.step_count; i++) {
        PNN_TRY(run_step(instance, i, pool, error));
        if (!profile) continue;
        uint64_t end = pnn_now_ns();
        instance->times[i] = (pnn_step_time){start, end - start};
        start = end;
    }
    return PNN_OK;
}
