#include "witness.h"

#include <stdlib.h>
#include <string.h>

#include "bindings.h"

enum { LABELS = 256, MOST_SLOTS = 8, SCRATCH_BYTES = 70 };

typedef struct step_config {
    size_t input_count, count;
    bool in_place;
    unsigned labels[MOST_SLOTS]; /* 0 for a constant, or an operand that is left out. */
    size_t lengths[MOST_SLOTS];
} step_config;

/* A step reads at time 2n and writes at 2n + 1 if it may work in place, and else does both
 * throughout. */
typedef struct life {
    uintptr_t address;
    size_t length;
    size_t first, last;
    bool is_written, has_moved;
} life;

/* Those of the tensors by their labels, and then those of the steps' scratch. */
static life lives[2 * LABELS];
static size_t steps_run;

static unsigned label_of(const char *name) { return (unsigned)strtoul(name, NULL, 10) % LABELS; }

static void note(life *seen, const void *address, size_t length, size_t first, size_t last) {
    if (!seen->length) *seen = (life){.address = (uintptr_t)address, length, first};
    if (seen->address != (uintptr_t)address) seen->has_moved = true;
    if (seen->last < last) seen->last = last;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const step_config *step = task->config;
    if (steps_run == LABELS) return pnn_fail(error, PNN_BACKEND_FAILED, "too many steps");
    size_t reading = 2 * steps_run, writing = reading + 1;
    for (size_t i = 0; i < step->count; i++) {
        life *seen = &lives[step->labels[i]];
        if (!step->labels[i]) continue;
        bool is_output = i >= step->input_count;
        bool is_shared = step->in_place && task->slots[i] == task->slots[step->input_count] &&
                         step->lengths[i] == step->lengths[step->input_count];
        note(seen, task->slots[i], step->lengths[i], is_shared && is_output ? writing : reading,
             is_shared && !is_output ? reading : writing);
        if (is_output) memset(task->slots[i], (int)step->labels[i], step->lengths[i]);
        if (is_output) seen->is_written = true;
    }
    memset(task->scratch, 0, SCRATCH_BYTES);
    note(&lives[LABELS + steps_run++], task->scratch, SCRATCH_BYTES, reading, writing);
    return PNN_OK;
}

static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    bool fits = pnn_node_input_count(node) + pnn_node_output_count(node) <= MOST_SLOTS;
    return fits ? NULL : "too many operands";
}

static pnn_status plan_node(const pnn_node *node, pnn_planner *planner, pnn_error *error) {
    const pnn_tensor *slots[MOST_SLOTS];
    step_config step = {.input_count = pnn_node_input_count(node),
                        .in_place = pnn_node_position(node) % 3 != 1};
    step.count = step.input_count + pnn_node_output_count(node);
    for (size_t i = 0; i < step.count; i++) {
        slots[i] = i < step.input_count ? pnn_node_input(node, i)
                                        : pnn_node_output(node, i - step.input_count);
        if (!slots[i] || pnn_tensor_constant(slots[i])) continue;
        const pnn_tensor_info *info = pnn_tensor_describe(slots[i]);
        step.labels[i] = label_of(info->name);
        step.lengths[i] = byte_length(info->type, info->shape);
        if (!step.labels[i]) return pnn_fail(error, PNN_BACKEND_FAILED, "a tensor has no label");
    }
    pnn_step_spec spec = {.size = sizeof spec,
                          .name = "witness",
                          .nodes = &node,
                          .node_count = 1,
                          .operands = slots,
                          .input_count = step.input_count,
                          .output_count = step.count - step.input_count,
                          .in_place_inputs = step.in_place ? (1U << step.input_count) - 1 : 0,
                          .config = &step,
                          .config_bytes = sizeof step,
                          .scratch_bytes = SCRATCH_BYTES,
                          .execute = execute};
    return pnn_planner_add_step(planner, &spec, error);
}

static pnn_status plan_nodes(void *device, const pnn_node *const *nodes, size_t count,
                             pnn_planner *planner, pnn_error *error) {
    (void)device;
    pnn_status status = PNN_OK;
    for (size_t i = 0; status == PNN_OK && i < count; i++) {
        status = plan_node(nodes[i], planner, error);
    }
    return status;
}

const pnn_backend witness_backend = {.size = sizeof witness_backend,
                                     .version = PNN_BACKEND_VERSION,
                                     .name = "witness",
                                     .claim = claim,
                                     .plan = plan_nodes};

/* An output is live to the end, and so must still hold its label. One that repeats another is named
 * for its position, which is no label. */
static void check_output(const char *name, const array *values, const char *listing) {
    unsigned label = label_of(name);
    if (!lives[label].is_written) return;
    lives[label].last = SIZE_MAX;
    for (size_t i = 0; i < values->length; i++) {
        if (((const uint8_t *)values->data)[i] != label)
            FAIL("the output labelled %u was overwritten\n%s", label, listing);
    }
}

static size_t check_pairs(const char *listing) {
    size_t sharing = 0;
    for (const life *one = lives; one < lives + COUNT(lives); one++) {
        if (one->has_moved) FAIL("the tensor labelled %td moved\n%s", one - lives, listing);
        for (const life *other = lives; one->length && other < one; other++) {
            if (one->address >= other->address + other->length) continue;
            if (other->address >= one->address + one->length) continue;
            if (one->first <= other->last && other->first <= one->last)
                FAIL("labels %td and %td overlap\n%s", other - lives, one - lives, listing);
            sharing += one < lives + LABELS;
        }
    }
    return sharing;
}

size_t check_lifetimes(graph *g) {
    graph listed = *g;
    session s = start_graph(g, "witness");
    arrays inputs = new_inputs(&s, &listed.random, NULL), outputs = new_outputs(&s, GUARD_END);
    size_t sharing = 0;
    for (int round = 0; round < 3; round++) {
        memset(lives, 0, sizeof lives);
        steps_run = 0;
        run_in_random_layouts(&s, &listed.random, &inputs, &outputs);
        for (size_t i = 0; i < outputs.count; i++) {
            check_output(s.entry->outputs[i]->name, &outputs.items[i], listed.listing);
        }
        sharing += check_pairs(listed.listing);
    }
    stop(&s);
    release_arrays(&inputs);
    release_arrays(&outputs);
    return sharing;
}
