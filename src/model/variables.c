/* Turns reads and writes of variables into plain values. A read is the tensor that was last
 * written, or else a further input of the graph; what is written last becomes a further output. */
#include <string.h>

#include "model/draft.h"
#include "model/verifier.h"
#include "ops/control/control.h"

enum { MAX_VARIABLES = 4096 };

static pnn_status add_variable(pnn_builder *builder, const pnn_tensor_info *info, const void *data,
                               size_t length) {
    pnn_program *program = &builder->model->program;
    pnn_arena *arena = &builder->model->arena;
    pnn_error *error = &builder->error;
    if (program->variable_count == MAX_VARIABLES)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a model has at most %d variables",
                        MAX_VARIABLES);
    pnn_variable variable = {0};
    PNN_TRY(pnn_draft_read_info(builder, info, PNN_INPUT, &variable.info));
    if (variable.info.type == PNN_TYPE_UNKNOWN || variable.info.quantization.count > 1)
        return pnn_fail(error, PNN_BAD_MODEL,
                        "variable '%s' needs a known type, and at most one scale",
                        variable.info.name);
    variable.info.dimension_names = NULL;
    size_t bytes = pnn_first_value_bytes(&variable);
    if (data && length != bytes)
        return pnn_fail(error, PNN_BAD_MODEL, "variable '%s' needs %zu bytes, and has %zu",
                        variable.info.name, bytes, length);
    if (data) variable.first_value = pnn_arena_copy(arena, data, bytes, 1);
    program->variables =
        pnn_arena_grow(arena, program->variables, program->variable_count, sizeof variable);
    if (!program->variables || (data && !variable.first_value)) return pnn_out_of_memory(error);
    program->variables[program->variable_count++] = variable;
    return PNN_OK;
}

pnn_variable_id pnn_builder_variable(pnn_builder *builder, const pnn_tensor_info *info,
                                     const void *data, size_t length) {
    if (pnn_builder_is_usable(builder)) builder->status = add_variable(builder, info, data, length);
    return pnn_builder_is_usable(builder) ? (pnn_variable_id)builder->model->program.variable_count
                                          : 0;
}

/* The result lasts until the draft's next access is made. */
static pnn_status find_access(pnn_builder *builder, pnn_draft *draft, size_t variable,
                              pnn_access **access) {
    if (variable >= builder->model->program.variable_count)
        return pnn_fail(&builder->error, PNN_BAD_MODEL, "there is no variable %zu", variable + 1);
    size_t index = 0;
    while (index < draft->access_count && draft->accesses[index].variable != variable) index++;
    if (index == draft->access_count) {
        draft->accesses =
            pnn_arena_grow(&builder->temporary, draft->accesses, index, sizeof(pnn_access));
        if (!draft->accesses) return pnn_out_of_memory(&builder->error);
        draft->accesses[draft->access_count++] = (pnn_access){.variable = variable};
    }
    *access = &draft->accesses[index];
    return PNN_OK;
}

static pnn_status add_incoming(pnn_builder *builder, pnn_draft *draft, pnn_access *access) {
    if (access->incoming) return PNN_OK;
    PNN_TRY(pnn_draft_add_tensor(builder, &draft->graph,
                                 &builder->model->program.variables[access->variable].info,
                                 &access->incoming));
    if (!access->current) access->current = access->incoming;
    return PNN_OK;
}

static pnn_status read_variable(pnn_builder *builder, size_t variable, pnn_access **access) {
    PNN_TRY(find_access(builder, builder->draft, variable, access));
    return (*access)->current ? PNN_OK : add_incoming(builder, builder->draft, *access);
}

pnn_tensor_id pnn_builder_read(pnn_builder *builder, pnn_variable_id variable) {
    if (!pnn_current_draft(builder)) return PNN_NO_TENSOR;
    pnn_access *access;
    builder->status = read_variable(builder, (size_t)variable - 1, &access);
    return builder->status == PNN_OK ? (pnn_tensor_id)access->current->index + 1 : PNN_NO_TENSOR;
}

static pnn_status write_variable(pnn_builder *builder, size_t variable, pnn_tensor_id id) {
    pnn_access *access;
    PNN_TRY(find_access(builder, builder->draft, variable, &access));
    PNN_TRY(pnn_draft_find_tensor(builder, id, &access->current));
    const pnn_tensor_info *info = &builder->model->program.variables[variable].info;
    if (access->current && access->current->info.type == info->type) return PNN_OK;
    return pnn_fail(&builder->error, PNN_BAD_MODEL, "variable '%s' must be given a tensor of %s",
                    info->name, pnn_type_name(info->type));
}

void pnn_builder_write(pnn_builder *builder, pnn_variable_id variable, pnn_tensor_id tensor) {
    if (pnn_current_draft(builder))
        builder->status = write_variable(builder, (size_t)variable - 1, tensor);
}

static pnn_status add_input(pnn_builder *builder, pnn_graph *graph, const pnn_access *access) {
    return pnn_draft_add_port(
        builder, &graph->inputs, &graph->input_count,
        (pnn_port){.name = builder->model->program.variables[access->variable].info.name,
                   .tensor = access->incoming,
                   .variable = access->variable});
}

static pnn_status add_output(pnn_builder *builder, pnn_graph *graph, const pnn_access *access) {
    return pnn_draft_add_port(
        builder, &graph->outputs, &graph->output_count,
        (pnn_port){.name = builder->model->program.variables[access->variable].info.name,
                   .tensor = access->current,
                   .variable = access->variable});
}

/* The node has room for one more input and output. */
static pnn_status pass_variable(pnn_builder *builder, pnn_node *node, size_t variable) {
    pnn_tensor_info info = builder->model->program.variables[variable].info;
    pnn_access *access;
    bool is_loop = node->op == &pnn_op_while;
    bool is_written = false;
    for (size_t b = 0; b < PNN_COUNT(node->bodies); b++) {
        pnn_graph *body = node->bodies[b];
        PNN_TRY(find_access(builder, pnn_draft_of(body), variable, &access));
        PNN_TRY(add_incoming(builder, pnn_draft_of(body), access));
        PNN_TRY(add_input(builder, body, access));
        is_written |= access->current != access->incoming;
        if (!is_loop || b != PNN_CONDITION)
            PNN_TRY(add_output(builder, body, access));
        else if (is_written)
            return pnn_fail(&builder->error, PNN_UNSUPPORTED,
                            "a loop's condition may not write variable '%s'", info.name);
    }
    PNN_TRY(read_variable(builder, variable, &access));
    node->inputs[node->input_count++] = access->current;
    info.default_shape = NULL;
    pnn_tensor **output = &node->outputs[node->output_count++];
    PNN_TRY(pnn_draft_add_tensor(builder, &builder->draft->graph, &info, output));
    if (is_written) access->current = *output;
    return PNN_OK;
}

static bool widen(pnn_tensor ***operands, size_t count, size_t more, pnn_arena *arena) {
    pnn_tensor **wider = pnn_arena_array(arena, pnn_tensor *, count + more);
    if (wider) *operands = memcpy(wider, *operands, count * sizeof(void *));
    return wider != NULL;
}

pnn_status pnn_draft_pass_variables(pnn_builder *builder, pnn_node *node) {
    pnn_draft *first = pnn_draft_of(node->bodies[0]);
    const pnn_draft *second = pnn_draft_of(node->bodies[1]);
    for (size_t i = 0; i < second->access_count; i++)
        PNN_TRY(find_access(builder, first, second->accesses[i].variable, &(pnn_access *){NULL}));
    pnn_arena *arena = &builder->model->arena;
    if (!widen(&node->inputs, node->input_count, first->access_count, arena) ||
        !widen(&node->outputs, node->output_count, first->access_count, arena))
        return pnn_out_of_memory(&builder->error);
    for (size_t i = 0; i < first->access_count; i++)
        PNN_TRY(pass_variable(builder, node, first->accesses[i].variable));
    return PNN_OK;
}

static pnn_status name_variables(pnn_builder *builder) {
    pnn_program *program = &builder->model->program;
    pnn_port *names = pnn_arena_array(&builder->temporary, pnn_port, program->variable_count);
    if (!names) return pnn_out_of_memory(&builder->error);
    for (size_t i = 0; i < program->variable_count; i++)
        names[i].name = program->variables[i].info.name;
    PNN_TRY(pnn_name_ports(names, program->variable_count, "variable", &builder->model->arena,
                           &builder->error));
    for (size_t i = 0; i < program->variable_count; i++)
        program->variables[i].info.name = names[i].name;
    return PNN_OK;
}

pnn_status pnn_draft_add_state(pnn_builder *builder) {
    PNN_TRY(name_variables(builder));
    const pnn_program *program = &builder->model->program;
    for (size_t g = 0; g < program->entry_count; g++) {
        pnn_graph *graph = program->graphs[g];
        const pnn_draft *draft = pnn_draft_of(graph);
        for (size_t i = 0; i < draft->access_count; i++) {
            const pnn_access *access = &draft->accesses[i];
            if (access->incoming) {
                PNN_TRY(add_input(builder, graph, access));
                graph->state_inputs++;
            }
            if (access->current != access->incoming) {
                PNN_TRY(add_output(builder, graph, access));
                graph->state_outputs++;
            }
        }
    }
    return PNN_OK;
}
