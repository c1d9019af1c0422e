/* Finds objects with YOLOX in NV12 frames, as a camera delivers them, from standard input:
 *
 *     build/detect yolox_nano.onnx 1280 720 1536 <frames.nv12
 *
 * The numbers are the frames' width, height and stride. Nothing is allocated for a frame.
 */
#include <math.h>
#include <pinnace/results.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 5, MOST_CANDIDATES = 256 }; /* A cell has x, y, width, height and objectness. */

static char message[1024];
static pnn_error error = {message, sizeof message, 0};

static void check(pnn_status status) {
    if (status == PNN_OK) return;
    fprintf(stderr, "detect: %s\n", message);
    exit(1);
}

/* The cells of three grids follow one another. Each gives a box from its own corner. */
static size_t decode(const float *cell, const pnn_shape *shape, const pnn_placement *placed,
                     pnn_finding *found) {
    size_t count = 0, classes = (size_t)shape->dims[2] - FIELDS;
    const float *end = cell + pnn_shape_elements(shape);
    for (int step = 8; step <= 32; step *= 2) {
        int columns = placed->input_width / step, cells = columns * (placed->input_height / step);
        for (int at = 0; at < cells && cell < end; at++, cell += FIELDS + classes) {
            size_t best = 0;
            for (size_t i = 1; i < classes; i++)
                if (cell[FIELDS + i] > cell[FIELDS + best]) best = i;
            double score = cell[4] * cell[FIELDS + best];
            if (score < 0.5 || count == MOST_CANDIDATES) continue;
            int row = at / columns;
            float x = (cell[0] + (float)(at % columns)) * (float)step;
            float y = (cell[1] + (float)row) * (float)step;
            float across = expf(cell[2]) * (float)step / 2, down = expf(cell[3]) * (float)step / 2;
            pnn_box box = {x - across, y - down, x + across, y + down};
            found[count++] = (pnn_finding){best, score, pnn_box_in_frame(placed, box)};
        }
    }
    return count;
}

static float area(pnn_box box) {
    return fmaxf(box.right - box.left, 0) * fmaxf(box.bottom - box.top, 0);
}

static bool hides(const pnn_finding *better, const pnn_finding *other) {
    pnn_box a = better->box, b = other->box;
    float both = area((pnn_box){fmaxf(a.left, b.left), fmaxf(a.top, b.top), fminf(a.right, b.right),
                                fminf(a.bottom, b.bottom)});
    return better->score > other->score && both > 0.45F * (area(a) + area(b) - both);
}

static void print_boxes(size_t frame, const pnn_report *report, const pnn_placement *placed) {
    pnn_finding found[MOST_CANDIDATES];
    size_t count = decode(report->outputs[0], &report->output_shapes[0], placed, found);
    for (const pnn_finding *each = found; each < found + count; each++) {
        bool is_hidden = false;
        for (size_t i = 0; i < count; i++) is_hidden |= hides(&found[i], each);
        if (!is_hidden)
            printf("frame %zu: class %zu, score %.3f, from (%.0f, %.0f) to (%.0f, %.0f)\n", frame,
                   each->index, each->score, each->box.left, each->box.top, each->box.right,
                   each->box.bottom);
    }
}

int main(int argc, char **argv) {
    if (argc != 5) return fputs("detect: give MODEL WIDTH HEIGHT STRIDE\n", stderr), 2;
    pnn_frame frame = {sizeof frame,
                       PNN_PIXELS_NV12,
                       .width = (int32_t)strtol(argv[2], NULL, 10),
                       .height = (int32_t)strtol(argv[3], NULL, 10),
                       .strides = {strtoul(argv[4], NULL, 10)},
                       .matrix = PNN_MATRIX_BT709};
    pnn_model *model;
    pnn_network *network;
    pnn_context *context;
    pnn_request *request;
    check(pnn_model_load(argv[1], NULL, &model, &error));
    check(pnn_network_prepare(model, NULL, &network, &error));
    check(pnn_context_create(network, NULL, &context, &error));
    check(pnn_request_create(network, NULL, &request, &error));

    /* YOLOX was trained on BGR from 0 to 255, padded with grey at the right or the bottom. */
    pnn_converter_options options = {sizeof options,           PNN_FIT_LETTERBOX_CORNER,
                                     .blue_first = true,       .padding = 114,
                                     .deviation = &(float){1}, .deviation_count = 1};
    pnn_converter *converter;
    check(pnn_converter_create(&frame, pnn_network_entry(network, 0)->inputs[0], &options,
                               &converter, &error));
    size_t length = pnn_converter_describe(converter)->length;
    size_t frame_length = frame.strides[0] * (size_t)(frame.height + (frame.height + 1) / 2);
    void *tensor = malloc(length), *pixels = malloc(frame_length);
    frame.planes[0] = pixels;
    pnn_binding input = {sizeof input, .data = tensor, .length = length};
    pnn_binding output = {sizeof output, .type = PNN_FLOAT32, .held = true};
    check(pnn_request_bind_inputs(request, &input, 1, &error));
    check(pnn_request_bind_outputs(request, &output, 1, &error));

    for (size_t number = 0; pixels && fread(pixels, frame_length, 1, stdin); number++) {
        pnn_placement placed;
        check(pnn_convert(converter, &frame, NULL, tensor, length, &placed, &error));
        check(pnn_run(context, request, NULL, &error));
        print_boxes(number, pnn_request_report(request), &placed);
    }

    pnn_converter_release(converter);
    pnn_request_release(request);
    pnn_context_release(context);
    pnn_network_release(network);
    pnn_model_release(model);
    free(pixels);
    free(tensor);
    return 0;
}
