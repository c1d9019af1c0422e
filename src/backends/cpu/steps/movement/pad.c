/* Padding with a value or with the input's own elements. A unit of work is an output line: the last
 * padded axis, and all those inside it. Lines that follow one another in the input too are written
 * together. */
#include "ops/movement/pad.h"

#include "backends/cpu/cpu.h"

typedef struct padded_axis {
    int64_t before;
    int64_t size; /* The input's. */
    int64_t after;
} padded_axis;

typedef struct pad_step {
    void (*copy_grid)(const pnn_grid *grid, const char *from, char *to);
    size_t output_slot;
    pnn_margin margin;
    bool has_value;
    pnn_element zero;
    size_t element_bytes;
    pnn_shape lines; /* The output's axes outside a line, of which there is at least one. */
    padded_axis outer[PNN_MAX_RANK];
    padded_axis line;
    size_t item_bytes; /* Of one position on a line. */
    size_t input_bytes;
    size_t output_bytes;
    size_t lines_at_once;
} pad_step;

/* Some lines. `from` is NULL if they show nothing of the input. */
typedef struct stretch {
    size_t count;
    const char *from;
    char *to;
    const char *value;
} stretch;

static void fill(const pad_step *step, const stretch *lines, size_t offset, size_t bytes) {
    if (bytes == 0) return;
    step->copy_grid(
        &(pnn_grid){.rows = lines->count,
                    .columns = bytes / step->element_bytes,
                    .run_bytes = step->element_bytes,
                    .to = {(ptrdiff_t)step->output_bytes, (ptrdiff_t)step->element_bytes}},
        lines->value, lines->to + offset);
}

/* Writes `count` items of each line, from the one at `first` as the input counts them. */
static void write_margin(const pad_step *step, const stretch *lines, int64_t first, int64_t count) {
    size_t offset = (size_t)(step->line.before + first) * step->item_bytes;
    if (step->margin == PNN_MARGIN_FILLED) {
        fill(step, lines, offset, (size_t)count * step->item_bytes);
        return;
    }
    bool wraps = step->margin == PNN_MARGIN_WRAPPED;
    ptrdiff_t item = (ptrdiff_t)step->item_bytes;
    ptrdiff_t direction = wraps ? 1 : step->margin == PNN_MARGIN_EDGE ? 0 : -1;
    for (int64_t done = 0, part; done < count; done += part) {
        int64_t source = pnn_margin_source(step->margin, first + done, step->line.size);
        part = wraps ? pnn_clamp(step->line.size - source, 1, count - done) : count;
        step->copy_grid(&(pnn_grid){.rows = lines->count,
                                    .columns = (size_t)part,
                                    .run_bytes = step->item_bytes,
                                    .from = {(ptrdiff_t)step->input_bytes, direction * item},
                                    .to = {(ptrdiff_t)step->output_bytes, item}},
                        lines->from + source * item, lines->to + offset + done * item);
    }
}

static void write_lines(const pad_step *step, const stretch *lines) {
    if (!lines->from) {
        fill(step, lines, 0, step->output_bytes);
        return;
    }
    write_margin(step, lines, -step->line.before, step->line.before);
    step->copy_grid(&(pnn_grid){.rows = 1,
                                .columns = lines->count,
                                .run_bytes = step->input_bytes,
                                .from.column = (ptrdiff_t)step->input_bytes,
                                .to.column = (ptrdiff_t)step->output_bytes},
                    lines->from, lines->to + (size_t)step->line.before * step->item_bytes);
    write_margin(step, lines, step->line.size, step->line.after);
}

/* How many lines from this position on the innermost outer axis are alike. */
static size_t count_alike(const pad_step *step, padded_axis axis, int64_t position) {
    position -= axis.before;
    if (position >= 0 && position < axis.size) return (size_t)(axis.size - position);
    if (step->margin != PNN_MARGIN_FILLED) return 1;
    return (size_t)(position < 0 ? -position : axis.size + axis.after - position);
}

static const char *find_source(const pad_step *step, const char *input, const int64_t *at) {
    if (step->input_bytes == 0) return NULL;
    size_t line = 0;
    for (int i = 0; i < step->lines.rank && i < PNN_MAX_RANK; i++) {
        padded_axis axis = step->outer[i];
        int64_t position = pnn_margin_source(step->margin, at[i] - axis.before, axis.size);
        if (position < 0 || position >= axis.size) return NULL;
        line = line * (size_t)axis.size + (size_t)position;
    }
    return input + line * step->input_bytes;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const pad_step *step = task->config;
    stretch lines = {.value = step->has_value ? task->slots[2] : (const void *)&step->zero};
    int last = (int)pnn_clamp(step->lines.rank, 1, PNN_MAX_RANK) - 1;
    int64_t at[PNN_MAX_RANK];
    pnn_unravel(&step->lines, task->begin, at);
    for (size_t line = task->begin; line < task->end; line += lines.count) {
        lines.count = pnn_min(count_alike(step, step->outer[last], at[last]),
                              pnn_min(step->lines_at_once, task->end - line));
        lines.from = find_source(step, task->slots[0], at);
        lines.to = (char *)task->slots[step->output_slot] + line * step->output_bytes;
        write_lines(step, &lines);
        at[last] += (int64_t)lines.count;
        for (int axis = last; axis > 0 && at[axis] == step->lines.dims[axis]; axis--) {
            at[axis] = 0;
            at[axis - 1]++;
        }
    }
    return PNN_OK;
}

/* An axis without padding merges into the one outside it, unless that repeats elements. */
static void add_outer_axis(pad_step *step, padded_axis axis) {
    padded_axis *last = &step->outer[step->lines.rank - 1];
    if (axis.before || axis.after ||
        (step->margin != PNN_MARGIN_FILLED && (last->before || last->after)))
        *(last = &step->outer[step->lines.rank++]) = axis;
    else
        *last = (padded_axis){last->before * axis.size, last->size * axis.size,
                              last->after * axis.size};
    step->lines.dims[step->lines.rank - 1] = last->before + last->size + last->after;
}

static padded_axis read_axis(const pnn_node *node, int axis) {
    return (padded_axis){pnn_pad_before(node, axis), pnn_input(node, 0)->shape.dims[axis],
                         pnn_pad_after(node, axis)};
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_tensor_info *output = pnn_output(node);
    pad_step step = {.copy_grid = cpu->kernels->copy_grid,
                     .margin = pnn_node_margin(node),
                     .has_value = node->op == &pnn_op_pad_with,
                     .zero = pnn_real_zero(output),
                     .element_bytes = pnn_type_size(output->type),
                     .lines = {1, {1}},
                     .outer = {{.size = 1}},
                     .line = {.size = 1}};
    step.output_slot = step.has_value ? 3 : 1;
    int last = input->rank - 1;
    while (last > 0 && input->dims[last] == output->shape.dims[last]) last--;
    for (int axis = 0; axis < last; axis++) add_outer_axis(&step, read_axis(node, axis));
    if (last >= 0) step.line = read_axis(node, last);
    step.item_bytes = pnn_span(input, last + 1, input->rank) * step.element_bytes;
    step.input_bytes = (size_t)step.line.size * step.item_bytes;
    step.output_bytes =
        step.input_bytes + (size_t)(step.line.before + step.line.after) * step.item_bytes;
    step.lines_at_once = pnn_divide_up(PNN_MOVED_AT_ONCE, step.output_bytes);
    size_t lines = (size_t)pnn_shape_elements(&step.lines);
    return pnn_cpu_add_step(
        cpu, node, step.output_slot,
        (pnn_step_spec){.config = &step,
                        .config_bytes = sizeof step,
                        .units = lines,
                        .cost_ns = lines + pnn_moving_ns(lines, step.output_bytes),
                        .execute = execute},
        error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_pad || node->op == &pnn_op_pad_with ||
           pnn_node_margin(node) != PNN_MARGIN_FILLED;
}

const pnn_cpu_op pnn_cpu_pad = {.handles = handles, .plan = plan};
