/* Classifies one grey picture, with a model that takes its 8-bit pixels and gives float scores:
 *
 *     build/classify examples/demo/digits.tflite examples/demo/digit.png
 */
#include <pinnace/pinnace.h>
#include <stb/stb_image.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int width = 0, height = 0;
    stbi_uc *pixels = argc == 3 ? stbi_load(argv[2], &width, &height, NULL, 1) : NULL;
    if (!pixels) {
        fprintf(stderr, "classify: %s\n", argc == 3 ? stbi_failure_reason() : "give MODEL PICTURE");
        return 1;
    }

    /* Pinnace reads `pixels` and writes `scores` where they lie. It checks the types and shape. */
    float scores[1024] = {0};
    pnn_shape shape = {4, {1, height, width, 1}};
    pnn_binding input = {sizeof input, .data = pixels, .length = (size_t)width * height,
                         .type = PNN_UINT8, .shape = &shape};
    pnn_binding output = {sizeof output, .data = scores, .length = sizeof scores,
                          .type = PNN_FLOAT32};

    char message[1024];
    pnn_error error = {message, sizeof message, 0};
    pnn_model *model = NULL;
    pnn_network *network = NULL;
    pnn_context *context = NULL;
    pnn_request *request = NULL;
    bool failed = pnn_model_load(argv[1], NULL, &model, &error) ||
                  pnn_network_prepare(model, NULL, &network, &error) ||
                  pnn_context_create(network, NULL, &context, &error) ||
                  pnn_request_create(network, NULL, &request, &error) ||
                  pnn_request_bind_inputs(request, &input, 1, &error) ||
                  pnn_request_bind_outputs(request, &output, 1, &error) ||
                  pnn_run(context, request, NULL, &error);

    if (failed) {
        fprintf(stderr, "classify: %s\n", message);
    } else {
        size_t count = pnn_request_report(request)->output_lengths[0] / sizeof *scores, best = 0;
        for (size_t index = 1; index < count; index++) {
            if (scores[index] > scores[best]) best = index;
        }
        printf("class %zu, score %.4f\n", best, scores[best]);
    }

    pnn_request_release(request);
    pnn_context_release(context);
    pnn_network_release(network);
    pnn_model_release(model);
    stbi_image_free(pixels);
    return failed;
}
