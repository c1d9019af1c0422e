/* Runs a model that has an operator of its own: "MedianFilter", which smooths each row of a float32
 * tensor. Its one byte of options is the window's radius.
 *
 *     custom_operator MODEL < input.raw > output.raw
 */
#include <stdio.h>
#include <stdlib.h>

#include <pinnace/backend.h>

static size_t radius_of(const pnn_node *node) {
    return *(const uint8_t *)pnn_node_attribute(node, "options")->bytes;
}

/* The node comes from a file, so nothing about it can be taken for granted. */
static pnn_status plan(void *user, const pnn_node *node, pnn_shape *output_shapes,
                       size_t *scratch_bytes, pnn_error *error) {
    (void)user;
    if (!pnn_node_input(node, 0) || pnn_node_output_count(node) != 1 ||
        pnn_node_attribute(node, "options")->count != 1)
        return pnn_fail(error, PNN_BAD_MODEL, "it takes one input, one output and a radius");
    const pnn_tensor_info *input = pnn_tensor_describe(pnn_node_input(node, 0));
    const pnn_tensor_info *output = pnn_tensor_describe(pnn_node_output(node, 0));
    if (input->type != PNN_FLOAT32 || output->type != PNN_FLOAT32 || input->shape.rank == 0)
        return pnn_fail(error, PNN_UNSUPPORTED, "it takes rows of float32");
    output_shapes[0] = input->shape;
    *scratch_bytes = (2 * radius_of(node) + 1) * sizeof(float);
    return PNN_OK;
}

/* Past the ends of a row, its first and last elements repeat. */
static float median_at(const float *row, size_t length, size_t at, size_t radius, float *sorted) {
    for (size_t count = 0; count <= 2 * radius; count++) {
        size_t index = at + count < radius ? 0 : at + count - radius;
        float value = row[index < length ? index : length - 1];
        size_t place = count;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[radius];
}

static pnn_status compute(void *user, const pnn_node *node, const void *const *inputs,
                          void *const *outputs, void *scratch, pnn_error *error) {
    (void)user, (void)error;
    const pnn_shape *shape = &pnn_tensor_describe(pnn_node_input(node, 0))->shape;
    size_t count = (size_t)pnn_shape_elements(shape), length = (size_t)shape->dims[shape->rank - 1];
    size_t radius = radius_of(node);
    const float *input = inputs[0];
    float *output = outputs[0];
    for (size_t i = 0; i < count; i++)
        output[i] = median_at(input + i - i % length, length, i % length, radius, scratch);
    return PNN_OK;
}

static const pnn_custom_operator median_filter = {.size = sizeof median_filter,
                                                  .name = "MedianFilter",
                                                  .plan = plan,
                                                  .compute = compute,
                                                  .real_time = true};

static char message[512];
static pnn_error error = {message, sizeof message, 0};

static void check(pnn_status status) {
    if (status == PNN_OK) return;
    (void)fprintf(stderr, "custom_operator: %s\n", message);
    exit(1);
}

int main(int argc, char **argv) {
    if (argc != 2) check(pnn_fail(&error, PNN_INVALID_ARGUMENT, "give it a model's path"));
    const pnn_custom_operator *operators[] = {&median_filter};
    pnn_environment_options surroundings = {
        .size = sizeof surroundings, .operators = operators, .operator_count = 1};
    pnn_model_options options = {.size = sizeof options};
    pnn_model *model;
    pnn_network *network;
    pnn_context *context;
    pnn_request *request;
    check(pnn_environment_create(&surroundings, &options.environment, &error));
    check(pnn_model_load(argv[1], &options, &model, &error));
    check(pnn_network_prepare(model, NULL, &network, &error));
    check(pnn_context_create(network, NULL, &context, &error));
    check(pnn_request_create(network, NULL, &request, &error));

    static float input[1 << 20];
    pnn_binding in = {
        .size = sizeof in, .data = input, .length = fread(input, 1, sizeof input, stdin)};
    pnn_binding out = {.size = sizeof out, .held = true};
    check(pnn_request_bind_inputs(request, &in, 1, &error));
    check(pnn_request_bind_outputs(request, &out, 1, &error));
    check(pnn_run(context, request, NULL, &error));
    const pnn_report *report = pnn_request_report(request);
    size_t written = fwrite(report->outputs[0], 1, report->output_lengths[0], stdout);
    if (written != report->output_lengths[0] || fflush(stdout) != 0)
        check(pnn_fail(&error, PNN_SYSTEM_ERROR, "cannot write the output"));

    pnn_request_release(request);
    pnn_context_release(context);
    pnn_network_release(network);
    pnn_model_release(model);
    pnn_environment_release(options.environment);
    return 0;
}
