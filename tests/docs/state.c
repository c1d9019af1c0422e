#include "demo.h"

static float first_score(pnn_context *context, pnn_request *request, const float *scores) {
    OK(pnn_run(context, request, NULL, &failure));
    return scores[0];
}

int main(void) {
    pnn_model *model;
    pnn_network *network;
    pnn_context *from, *to;
    pnn_request *request;
    OK(pnn_model_load("mnist_lstm_float.tflite", NULL, &model, &failure));
    OK(pnn_network_prepare(model, NULL, &network, &failure));
    OK(pnn_context_create(network, NULL, &from, &failure));
    OK(pnn_context_create(network, NULL, &to, &failure));
    OK(pnn_request_create(network, NULL, &request, &failure));
    float pixels[SIDE * SIDE] = {0}, scores[DIGITS];
    pnn_binding input = {sizeof input, .data = pixels, .length = sizeof pixels};
    pnn_binding output = {sizeof output, .data = scores, .length = sizeof scores};
    OK(pnn_request_bind_inputs(request, &input, 1, &failure));
    OK(pnn_request_bind_outputs(request, &output, 1, &failure));

    float fresh = first_score(from, request, scores);
    OK(hand_over(from, to, &failure));
    float moved = first_score(to, request, scores);
    EXPECT(moved != fresh && moved == first_score(from, request, scores));
    return 0;
}
