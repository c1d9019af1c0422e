#include "runtime/run.h"

#include "base/float_mode.h"
#include "base/pool.h"
#include "base/sizes.h"
#include "runtime/access.h"
#include "runtime/dump.h"
#include "runtime/executor.h"

void pnn_run_reset_report(pnn_request *request) {
    pnn_report *report = &request->report;
    report->bytes_copied = report->bytes_transferred = 0;
    report->device_ns = report->runtime_ns = report->since_fences_ns = report->since_submit_ns = 0;
}

pnn_deadline pnn_run_deadline(const pnn_active_run *run) {
    const pnn_run_options *options = &run->options;
    pnn_deadline all[] = {{options->deadline_ns, PNN_DEADLINE_MISSED},
                          {run->has_context ? 0 : options->start_deadline_ns, PNN_START_MISSED},
                          {options->timeout_ns && run->ready_ns
                               ? pnn_add_sizes(run->ready_ns, options->timeout_ns)
                               : 0,
                           PNN_TIMED_OUT}};
    pnn_deadline earliest = {UINT64_MAX, PNN_OK};
    for (size_t i = 0; i < PNN_COUNT(all); i++)
        if (all[i].ns && all[i].ns < earliest.ns) earliest = all[i];
    return earliest;
}

static pnn_status check_and_bind(pnn_active_run *run, pnn_error *error) {
    pnn_context *context = run->context;
    pnn_request *request = run->request;
    PNN_TRY(pnn_context_choose_plan(context, request, error));
    pnn_instance *instance = run->instance = context->instances[0];
    const pnn_plan *plan = instance->plan;
    if (!request->is_checked || plan->info.shapes_vary) {
        pnn_request_report_shapes(request, plan);
        PNN_TRY(pnn_request_check(request, plan, error));
    }
    PNN_TRY(pnn_context_reserve(context, instance, request, error));
    size_t count = plan->is_whole ? pnn_binding_count(&plan->graph) : plan->graph.input_count;
    for (size_t i = 0; i < count; i++) pnn_instance_bind(instance, i, &request->regions[i]);
    return plan->is_whole ? PNN_OK
                          : pnn_flow_begin(context, request, run->options.loop_timeout_ns, error);
}

static pnn_status start(pnn_active_run *run, pnn_error *error) {
    pnn_deadline deadline = pnn_run_deadline(run);
    if (deadline.ns != UINT64_MAX && pnn_now_ns() >= deadline.ns)
        return pnn_fail(error, deadline.status, "%s", pnn_stop_message(deadline.status));
    PNN_TRY(pnn_context_enter(run->context, error));
    run->has_context = true;
    const pnn_graph *graph = run->request->graph;
    if (!run->request->is_checked) PNN_TRY(pnn_request_check_bound(run->request, error));
    /* Choosing the plan may read inputs. */
    PNN_TRY(pnn_begin_access(run->request, &run->accessed, graph->input_count, error));
    PNN_TRY(check_and_bind(run, error));
    PNN_TRY(pnn_begin_access(run->request, &run->accessed, pnn_binding_count(graph), error));
    run->tensors_shown = 0;
    if (!*run->context->dump_folder) return PNN_OK;
    run->dump_number = atomic_fetch_add(&run->context->network->dumped_runs, 1);
    return pnn_dump_bindings(run->context, run->request, run->dump_number, false, error);
}

/* The time of every later segment counts as that of the step "continue". */
static void record_time(const pnn_active_run *run, size_t index, uint64_t begin,
                        uint64_t device_ns) {
    const pnn_instance *first = run->context->instances[0];
    uint64_t now = pnn_now_ns();
    uint64_t duration = device_ns ? device_ns : now - begin;
    if (run->options.timed && run->instance->plan->steps[index].kind == PNN_COMPUTE)
        run->request->report.device_ns += duration;
    if (run->instance == first) {
        first->times[index] = (pnn_step_time){begin, duration};
    } else {
        pnn_step_time *rest = &first->times[first->plan->info.step_count - 1];
        rest->duration_ns = now - rest->start_ns;
    }
}

static bool must_yield(const pnn_active_run *run) {
    return run->urgency && *run->urgency > *run->priority &&
           pnn_now_ns() >= run->keeps_turn_until_ns;
}

static pnn_status walk_steps(pnn_active_run *run, const pnn_stop *stop, pnn_error *error) {
    const pnn_context *context = run->context;
    const pnn_plan *plan = run->instance->plan;
    bool is_timed = run->options.timed || context->profile;
    while (run->position < plan->info.step_count) {
        size_t index = run->position++;
        uint64_t begin = is_timed ? pnn_now_ns() : 0, device_ns = 0;
        pnn_status status =
            pnn_execute_step(run->instance, index, context->pool, stop, &run->request->report,
                             is_timed ? &device_ns : NULL, error);
        if (is_timed) record_time(run, index, begin, device_ns);
        PNN_TRY(status);
        if (pnn_context_shows_tensors(context))
            PNN_TRY(pnn_show_step(context, run->instance, index, run->dump_number,
                                  &run->tensors_shown, error));
        if (run->position < plan->info.step_count && must_yield(run)) return PNN_PENDING;
    }
    return PNN_OK;
}

/* Planning keeps the caller's mode, since other contexts share what it folds. */
static pnn_status walk_segment(pnn_active_run *run, const pnn_stop *stop, pnn_error *error) {
    if (!run->context->flush_denormals) return walk_steps(run, stop, error);
    uint64_t mode = pnn_float_mode();
    pnn_set_float_mode(mode | PNN_FLUSHING_MODE);
    pnn_status status = walk_steps(run, stop, error);
    pnn_set_float_mode(mode);
    return status;
}

static pnn_status walk_segments(pnn_active_run *run, pnn_error *error) {
    pnn_context *context = run->context;
    pnn_stop stop = {&context->state, run->cancelled, pnn_run_deadline(run)};
    if (run->instance->plan->is_whole) PNN_TRY(walk_segment(run, &stop, error));
    while (run->instance && !run->instance->plan->is_whole) {
        pnn_stop limits = pnn_flow_stop(context->flow, stop);
        PNN_TRY(walk_segment(run, &limits, error));
        PNN_TRY(pnn_flow_next(context, run->request, &stop, &run->instance, error));
        run->position = 0;
        if (run->instance && must_yield(run)) return PNN_PENDING;
    }
    /* A run that ends late has missed its deadline, even if no step could be cut short. */
    return pnn_stop_if_due(&stop, error);
}

static pnn_status report_outputs(const pnn_active_run *run, pnn_error *error) {
    const pnn_context *context = run->context;
    const pnn_instance *instance = context->instances[0];
    pnn_request *request = run->request;
    size_t first = request->graph->input_count;
    for (size_t i = 0; instance->plan->is_whole && i < pnn_public_outputs(request->graph); i++)
        request->outputs[i] =
            pnn_instance_output(instance, first + i, &request->regions[first + i]);
    return *context->dump_folder
               ? pnn_dump_bindings(context, request, run->dump_number, true, error)
               : PNN_OK;
}

static pnn_status end(pnn_active_run *run, pnn_status status, pnn_error *error) {
    if (!run->has_context) return status;
    const pnn_graph *graph = run->request->graph;
    status = pnn_end_access(run->request, run->accessed, status, error);
    for (size_t i = pnn_public_outputs(graph); status == PNN_OK && i < graph->output_count; i++)
        pnn_state_commit(&run->context->variables, graph->outputs[i].variable);
    if (run->options.keep_awake_ns && run->context->pool)
        pnn_pool_keep_awake(run->context->pool,
                            pnn_add_sizes(pnn_now_ns(), run->options.keep_awake_ns));
    pnn_context_leave(run->context);
    run->has_context = false;
    return status;
}

static void report_times(const pnn_active_run *run, uint64_t now) {
    pnn_report *report = &run->request->report;
    if (!run->submitted_ns) {
        report->since_fences_ns = report->since_submit_ns = report->runtime_ns;
        return;
    }
    report->since_fences_ns = run->ready_ns ? now - run->ready_ns : 0;
    report->since_submit_ns = now - run->submitted_ns;
}

pnn_status pnn_run_advance(pnn_active_run *run, pnn_error *error) {
    uint64_t resumed_ns = run->options.timed ? pnn_now_ns() : 0;
    pnn_status status = run->has_context ? PNN_OK : start(run, error);
    if (status == PNN_OK) status = walk_segments(run, error);
    if (status == PNN_OK) status = report_outputs(run, error);
    if (status != PNN_PENDING) status = end(run, status, error);
    if (run->options.timed) {
        uint64_t now = pnn_now_ns();
        run->request->report.runtime_ns += now - resumed_ns;
        report_times(run, now);
    }
    return status;
}

void pnn_run_abandon(pnn_active_run *run) {
    end(run, PNN_CANCELLED, NULL);
    if (run->options.timed) report_times(run, pnn_now_ns());
}

pnn_status pnn_run(pnn_context *context, pnn_request *request, const pnn_run_options *options,
                   pnn_error *error) {
    PNN_TRY(pnn_check_pair(context, request, error));
    pnn_active_run run = {.context = context, .request = request};
    if (options)
        PNN_TRY(
            pnn_read_sized(&run.options, sizeof run.options, options, "pnn_run_options", error));
    if (run.options.timeout_ns) run.ready_ns = pnn_now_ns();
    PNN_TRY(pnn_request_enter(request, error));
    pnn_run_reset_report(request);
    pnn_status status = pnn_run_advance(&run, error);
    pnn_request_leave(request);
    return status;
}
