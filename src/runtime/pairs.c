#include "runtime/pairs.h"

#include <string.h>

#include "ops/rules.h"

static pnn_port *find_port(pnn_port *ports, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(ports[i].name, name) == 0) return &ports[i];
    return NULL;
}

/* The ports of the state are the last. */
static void move_to_state(pnn_port *port, pnn_port *end, size_t variable) {
    pnn_port moved = *port;
    moved.variable = variable;
    memmove(port, port + 1, (size_t)(end - port - 1) * sizeof *port);
    end[-1] = moved;
}

static pnn_status add_variable(pnn_program *program, const pnn_port *input, const pnn_shape *first,
                               pnn_arena *arena, pnn_error *error) {
    pnn_tensor_info info = input->tensor->info;
    info.name = input->name;
    if (first && (!pnn_shape_is_valid(first) || pnn_shape_is_open(first) ||
                  !pnn_shape_matches(first, &info.shape)))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the first shape %s does not fit %s",
                        pnn_shape_text(first).text, pnn_shape_text(&info.shape).text);
    if (first) info.default_shape = pnn_arena_copy(arena, first, 1, sizeof *first);
    if (!info.default_shape) return pnn_out_of_memory(error);
    for (size_t i = 0; i < program->variable_count; i++)
        if (strcmp(program->variables[i].info.name, info.name) == 0)
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "a variable already has that name");
    program->variables[program->variable_count++] = (pnn_variable){.info = info};
    return PNN_OK;
}

static pnn_status pair(pnn_program *program, const pnn_state_pair *wanted, pnn_arena *arena,
                       pnn_error *error) {
    size_t variable = program->variable_count;
    for (size_t g = 0; g < program->entry_count; g++) {
        pnn_graph *graph = program->graphs[g];
        pnn_port *input = find_port(graph->inputs, pnn_public_inputs(graph), wanted->input);
        pnn_port *output = find_port(graph->outputs, pnn_public_outputs(graph), wanted->output);
        if (!input || !output) continue;
        if (variable == program->variable_count)
            PNN_TRY(add_variable(program, input, wanted->first_shape, arena, error));
        const pnn_tensor_info *info = &program->variables[variable].info;
        /* Placing the nodes will refuse whatever computes an unknown type, and say why. */
        bool is_refused = output->tensor->info.type == PNN_TYPE_UNKNOWN && output->tensor->writer;
        if (!pnn_same_encoding(&input->tensor->info, info) ||
            (!is_refused && !pnn_same_encoding(&output->tensor->info, info)))
            return pnn_fail(error, PNN_INVALID_ARGUMENT,
                            "they differ in type, scale or zero point");
        if (!pnn_shapes_equal(&input->tensor->info.shape, &info->shape))
            return pnn_fail(error, PNN_INVALID_ARGUMENT,
                            "the entry points declare different shapes");
        move_to_state(input, graph->inputs + graph->input_count, variable);
        move_to_state(output, graph->outputs + graph->output_count, variable);
        graph->state_inputs++;
        graph->state_outputs++;
    }
    return variable < program->variable_count
               ? PNN_OK
               : pnn_fail(error, PNN_INVALID_ARGUMENT, "no entry point has both, unpaired");
}

pnn_status pnn_pair_state(pnn_program *program, const pnn_state_pair *pairs, size_t count,
                          pnn_arena *arena, pnn_error *error) {
    if (count && !pairs) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`state_pairs` is NULL");
    for (size_t i = 0; i < count; i++) {
        pnn_state_pair wanted;
        PNN_TRY(pnn_read_sized(&wanted, sizeof wanted, (const char *)pairs + i * pairs->size,
                               "pnn_state_pair", error));
        if (!wanted.input || !wanted.output)
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "a state pair needs two names");
        pnn_status status = pair(program, &wanted, arena, error);
        if (status == PNN_OK) continue;
        pnn_error_prefix(error, "input '%s' and output '%s': ", wanted.input, wanted.output);
        return status;
    }
    return PNN_OK;
}
