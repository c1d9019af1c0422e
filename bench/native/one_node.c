#include "one_node.h"

#include "support.h"

pnn_status trivial_execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const float *input = task->slots[0];
    float *output = task->slots[1];
    for (size_t i = 0; i < ONE_NODE_ELEMENTS; i++) output[i] = input[i] < 0 ? 0 : input[i];
    return PNN_OK;
}

/* It is only ever offered the graph below. */
static const char *claim(void *device, const pnn_node *node) {
    (void)device, (void)node;
    return NULL;
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    (void)device;
    const pnn_tensor *operands[] = {pnn_node_input(nodes[0], 0), pnn_node_output(nodes[0], 0)};
    pnn_step_spec spec = {.size = sizeof spec,
                          .name = "trivial",
                          .nodes = nodes,
                          .node_count = count,
                          .operands = operands,
                          .input_count = 1,
                          .output_count = 1,
                          .real_time = true,
                          .execute = trivial_execute};
    return pnn_planner_add_step(planner, &spec, error);
}

static const pnn_backend trivial = {.size = sizeof trivial,
                                    .version = PNN_BACKEND_VERSION,
                                    .name = "trivial",
                                    .claim = claim,
                                    .plan = plan};

pnn_network *prepare_one_node(const char *backend) {
    const pnn_backend *offered = &trivial;
    pnn_environment_options options = {sizeof options, .backends = &offered, .backend_count = 1};
    pnn_environment *environment;
    pnn_builder *builder;
    check(pnn_environment_create(&options, &environment, message_room()));
    check(pnn_builder_create(environment, &builder, message_room()));

    pnn_tensor_info info = {sizeof info, .type = PNN_FLOAT32, .shape = {1, {ONE_NODE_ELEMENTS}}};
    pnn_tensor_id input = pnn_builder_input(builder, &info);
    pnn_tensor_id output = pnn_builder_tensor(builder, &info);
    pnn_node_spec node = {.size = sizeof node,
                          .name = "clamp",
                          .inputs = &input,
                          .input_count = 1,
                          .outputs = &output,
                          .output_count = 1,
                          .attributes = &(pnn_attribute){"minimum", .real = 0},
                          .attribute_count = 1};
    pnn_builder_node(builder, &node);
    pnn_builder_output(builder, output, NULL);

    pnn_model *model;
    pnn_network *network;
    pnn_network_options choice = {sizeof choice, .backends = backend};
    check(pnn_builder_finish(builder, &model, message_room()));
    check(pnn_network_prepare(model, &choice, &network, message_room()));
    pnn_model_release(model);
    pnn_builder_release(builder);
    pnn_environment_release(environment);
    return network;
}
