#include "session.h"

#include <string.h>

pnn_network *prepare(const pnn_model *model, const char *backends) {
    pnn_network_options options = {.size = sizeof options, .backends = backends};
    pnn_network *network;
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    return network;
}

pnn_network *prepare_graph(graph *g, const char *backends) {
    pnn_model *model = finish(g);
    pnn_network *network = prepare(model, backends);
    pnn_model_release(model);
    return network;
}

pnn_status try_prepare_graph(graph *g, const char *backends, pnn_error *error) {
    pnn_model *model = finish(g);
    pnn_network_options options = {.size = sizeof options, .backends = backends};
    pnn_network *network;
    pnn_status status = pnn_network_prepare(model, &options, &network, error);
    if (status != PNN_OK) assert_null(network);
    pnn_network_release(network);
    pnn_model_release(model);
    return status;
}

session start(pnn_network *network, pnn_pool *pool) {
    session s = {.network = network, .entry = pnn_network_entry(network, 0)};
    pnn_context_options options = {.size = sizeof options, .pool = pool};
    ASSERT_OK(pnn_context_create(network, &options, &s.context, why()));
    ASSERT_OK(pnn_request_create(network, NULL, &s.request, why()));
    return s;
}

session start_graph(graph *g, const char *backends) {
    pnn_network *network = prepare_graph(g, backends);
    session s = start(network, NULL);
    pnn_network_release(network);
    return s;
}

void stop(const session *s) {
    pnn_request_release(s->request);
    pnn_context_release(s->context);
}

void bind_input(const session *s, size_t index, const void *data, size_t length,
                const pnn_shape *shape) {
    pnn_binding binding = {.size = sizeof binding,
                           .index = index,
                           .const_data = data,
                           .length = length,
                           .shape = shape};
    ASSERT_OK(pnn_request_bind_inputs(s->request, &binding, 1, why()));
}

void bind_output(const session *s, size_t index, void *data, size_t length) {
    pnn_binding binding = {.size = sizeof binding, .index = index, .data = data, .length = length};
    ASSERT_OK(pnn_request_bind_outputs(s->request, &binding, 1, why()));
}

const pnn_plan_info *plan(const session *s) {
    const pnn_plan_info *info;
    ASSERT_OK(pnn_context_plan(s->context, s->request, &info, why()));
    return info;
}

void run(const session *s) { ASSERT_OK(pnn_run(s->context, s->request, NULL, why())); }

arrays new_inputs(const session *s, generator *random, const input_recipe *recipe) {
    input_recipe how = recipe ? *recipe : (input_recipe){0};
    arrays inputs = {.count = s->entry->input_count};
    if (inputs.count > MOST_ARRAYS) FAIL("too many inputs");
    for (size_t i = 0; i < inputs.count; i++) {
        pnn_shape shape = s->entry->inputs[i]->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (shape.dims[axis] == PNN_OPEN) shape.dims[axis] = how.open.dims[axis];
        }
        array *values = &inputs.items[i];
        *values = new_array(s->entry->inputs[i]->type, shape, how.guard);
        (how.extreme ? fill_extreme : fill_random)(
            random, values->type, values->data, values->length, how.magnitude ? how.magnitude : 1);
        make_read_only(values);
    }
    bind_arrays(s, &inputs, NULL);
    return inputs;
}

arrays new_outputs(const session *s, edge guard) {
    plan(s);
    const pnn_report *report = pnn_request_report(s->request);
    arrays outputs = {.count = s->entry->output_count};
    if (outputs.count > MOST_ARRAYS) FAIL("too many outputs");
    for (size_t i = 0; i < outputs.count; i++) {
        outputs.items[i] = new_array(s->entry->outputs[i]->type, report->output_shapes[i], guard);
        assert_int_equal(outputs.items[i].length, report->output_lengths[i]);
    }
    bind_arrays(s, NULL, &outputs);
    return outputs;
}

static pnn_status try_bind(const session *s, const arrays *values, bool inputs) {
    if (!values) return PNN_OK;
    pnn_binding bindings[MOST_ARRAYS];
    for (size_t i = 0; i < values->count; i++) {
        const array *item = &values->items[i];
        bindings[i] = (pnn_binding){.size = sizeof *bindings,
                                    .index = i,
                                    .data = item->data,
                                    .length = item->length,
                                    .type = item->type,
                                    .shape = &item->shape};
    }
    return (inputs ? pnn_request_bind_inputs : pnn_request_bind_outputs)(s->request, bindings,
                                                                         values->count, why());
}

void bind_arrays(const session *s, const arrays *inputs, const arrays *outputs) {
    ASSERT_OK(try_bind(s, inputs, true));
    ASSERT_OK(try_bind(s, outputs, false));
}

arrays run_on(const session *s, const arrays *inputs) {
    bind_arrays(s, inputs, NULL);
    arrays outputs = new_outputs(s, GUARD_END);
    run(s);
    return outputs;
}

pnn_status try_run_on(const session *s, const arrays *inputs, const arrays *outputs) {
    pnn_status status = try_bind(s, inputs, true);
    if (status == PNN_OK) status = try_bind(s, outputs, false);
    return status == PNN_OK ? pnn_run(s->context, s->request, NULL, why()) : status;
}

bool same_bits(const arrays *left, const arrays *right) {
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++) {
        const array *one = &left->items[i], *other = &right->items[i];
        same = one->length == other->length && !memcmp(one->data, other->data, one->length);
    }
    return same;
}

void release_arrays(const arrays *values) {
    for (size_t i = 0; i < values->count; i++) release_array(&values->items[i]);
}

const char *list_steps(const session *s) {
    static char text[1024];
    text[0] = '\0';
    const pnn_plan_info *info = plan(s);
    for (size_t i = 0; i < info->step_count; i++) {
        append(text, sizeof text, "%s%s", i ? " " : "", info->steps[i]->name);
    }
    return text;
}

const char *list_placement(const session *s) {
    static char text[1024];
    text[0] = '\0';
    for (size_t i = 0; i < s->entry->node_count; i++) {
        const pnn_node_info *info = s->entry->nodes[i];
        append(text, sizeof text, "%s%s", i ? " " : "", info->name);
        if (info->backend) append(text, sizeof text, "@%s", info->backend);
    }
    return text;
}

bool same_shape(pnn_shape left, pnn_shape right) {
    bool same = left.rank == right.rank;
    for (int i = 0; same && i < left.rank; i++) same = left.dims[i] == right.dims[i];
    return same;
}
