#include "runtime/state.h"

#include <string.h>

#include "base/pages.h"
#include "base/sizes.h"
#include "runtime/context.h"

static void free_value(pnn_state *state, pnn_stored_value *value) {
    if (state->is_locked) pnn_unlock_pages(value->data, value->capacity);
    pnn_free(state->network->environment, value->data, value->capacity);
    state->bytes -= value->capacity;
}

/* A value that grows is likely to grow again, so it gets room to. */
static pnn_status make_room(pnn_state *state, pnn_stored_value *value, size_t bytes,
                            pnn_error *error) {
    if (value->data && bytes <= value->capacity) return PNN_OK;
    const pnn_environment *environment = state->network->environment;
    bytes = pnn_max(bytes, value->capacity + value->capacity / 2);
    PNN_TRY(pnn_check_memory_limit(environment, pnn_add_sizes(state->bytes, bytes), "the state",
                                   error));
    void *data = pnn_allocate(environment, bytes);
    if (!data)
        return pnn_fail(error, PNN_OUT_OF_MEMORY, "cannot allocate %zu bytes of state", bytes);
    free_value(state, value);
    value->data = data;
    value->capacity = bytes;
    state->bytes += bytes;
    pnn_touch_memory(data, bytes);
    return state->is_locked ? pnn_lock_pages(data, bytes, error) : PNN_OK;
}

static void reset(const pnn_state *state) {
    const pnn_program *program = &state->network->program;
    for (size_t i = 0; i < program->variable_count; i++) {
        const pnn_variable *variable = &program->variables[i];
        const pnn_tensor_info *info = &variable->info;
        pnn_stored_value *value = state->variables[i].current;
        size_t bytes = pnn_first_value_bytes(variable);
        value->shape = *info->default_shape;
        if (variable->first_value) {
            memcpy(value->data, variable->first_value, bytes);
        } else if (info->quantization.count && pnn_is_integer(info->type)) {
            for (size_t e = 0; e < bytes / pnn_type_size(info->type); e++)
                pnn_store_integer(info->type, value->data, e, info->quantization.zero_points[0]);
        } else {
            memset(value->data, 0, bytes);
        }
    }
}

pnn_status pnn_state_create(pnn_state *state, const pnn_network *network, pnn_error *error) {
    const pnn_program *program = &network->program;
    *state = (pnn_state){.network = network};
    if (program->variable_count == 0) return PNN_OK;
    state->variables = pnn_allocate_zeroed(network->environment,
                                           program->variable_count * sizeof *state->variables);
    if (!state->variables) return pnn_out_of_memory(error);
    for (size_t i = 0; i < program->variable_count; i++) {
        struct pnn_sides *sides = &state->variables[i];
        sides->current = &sides->both[0];
        sides->next = &sides->both[1];
        for (size_t side = 0; side < 2; side++)
            PNN_TRY(make_room(state, &sides->both[side],
                              pnn_first_value_bytes(&program->variables[i]), error));
    }
    reset(state);
    return PNN_OK;
}

void pnn_state_destroy(pnn_state *state) {
    if (!state->variables) return;
    size_t count = state->network->program.variable_count;
    for (size_t i = 0; i < 2 * count; i++) free_value(state, &state->variables[i / 2].both[i % 2]);
    pnn_free(state->network->environment, state->variables, count * sizeof *state->variables);
}

pnn_status pnn_state_lock(pnn_state *state, pnn_error *error) {
    state->is_locked = true;
    for (size_t i = 0; i < 2 * state->network->program.variable_count; i++) {
        const pnn_stored_value *value = &state->variables[i / 2].both[i % 2];
        PNN_TRY(pnn_lock_pages(value->data, value->capacity, error));
    }
    return PNN_OK;
}

void pnn_state_offer(const pnn_state *state, pnn_request *request) {
    const pnn_graph *graph = request->graph;
    for (size_t i = pnn_public_inputs(graph); i < graph->input_count; i++) {
        const pnn_stored_value *value = state->variables[graph->inputs[i].variable].current;
        request->forms[i].shape = value->shape;
        request->forms[i].data = request->regions[i].data = value->data;
    }
}

pnn_status pnn_state_reserve(pnn_state *state, size_t variable, const pnn_shape *shape, void **data,
                             pnn_error *error) {
    const pnn_tensor_info *info = &state->network->program.variables[variable].info;
    if (!pnn_shape_matches(shape, &info->shape))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "variable '%s' would be %s, and must be %s",
                        info->name, pnn_shape_text(shape).text, pnn_shape_text(&info->shape).text);
    pnn_stored_value *value = state->variables[variable].next;
    PNN_TRY(make_room(state, value, pnn_count_bytes(info->type, shape), error));
    value->shape = *shape;
    *data = value->data;
    return PNN_OK;
}

void pnn_state_commit(const pnn_state *state, size_t variable) {
    struct pnn_sides *sides = &state->variables[variable];
    pnn_stored_value *previous = sides->current;
    sides->current = sides->next;
    sides->next = previous;
}

pnn_status pnn_context_reset(pnn_context *context, pnn_error *error) {
    PNN_TRY(pnn_context_take(context, error));
    reset(&context->variables);
    pnn_context_give_back(context);
    return PNN_OK;
}
