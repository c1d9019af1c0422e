/* Fourier transforms, complex numbers and random numbers. */
#include "formats/tflite/lower.h"

static pnn_tensor_id add_plain(const pnn_tflite_node *node, pnn_type type) {
    return pnn_tflite_temporary(node, &(pnn_tensor_info){.type = type});
}

/* A one-sided transform of the rows, then a whole one of the columns. */
static void rfft2d(const pnn_tflite_node *node) {
    pnn_tflite_tensor signal = pnn_tflite_input(node, 0), lengths = pnn_tflite_input(node, 1);
    if (signal.info.type != PNN_FLOAT32) {
        pnn_tflite_refuse(node, "its input is not float32");
        return;
    }
    pnn_tensor_id sides[] = {add_plain(node, lengths.info.type),
                             add_plain(node, lengths.info.type)};
    pnn_tflite_node split = pnn_tflite_rewire(node, "split", &lengths.id, 1, sides, 2);
    pnn_tflite_emit(&split, NULL, 0);

    pnn_tensor_id spectra = add_plain(node, PNN_COMPLEX64);
    pnn_tflite_node rows =
        pnn_tflite_rewire(node, "fourier", PNN_TFLITE_IDS(signal.id, sides[1]), &spectra, 1);
    PNN_TFLITE_EMIT(&rows, {.name = "one_sided", .integer = 1});
    pnn_tflite_node columns = pnn_tflite_rewire(node, "fourier", PNN_TFLITE_IDS(spectra, sides[0]),
                                                node->spec.outputs, node->spec.output_count);
    PNN_TFLITE_EMIT(&columns, {.name = "axis", .integer = -2});
}

/* The generator's counter is a variable, so each context has a stream of its own. */
static void random_numbers(const pnn_tflite_node *node) {
    enum { SEED = 0, SECOND_SEED = 1, MOST_INPUTS = 2 };
    if (node->inputs.count > MOST_INPUTS || node->outputs.count != 1) {
        pnn_tflite_refuse(node, "it has %zu inputs and %zu outputs", node->inputs.count,
                          node->outputs.count);
        return;
    }
    pnn_builder *builder = node->graph->builder;
    pnn_variable_id counter = pnn_tflite_private_variable(node, PNN_INT64, (pnn_shape){0});
    /* The file has 64 bits of each, of which LiteRT keeps the lower half. */
    int64_t seeds[] = {(int32_t)pnn_flat_uint64(node->options, SEED),
                       (int32_t)pnn_flat_uint64(node->options, SECOND_SEED)};
    /* Nodes without seeds must not draw the same numbers as each other. */
    if (!seeds[0] && !seeds[1]) seeds[0] = INT64_MIN + counter;

    pnn_tensor_id inputs[] = {pnn_builder_read(builder, counter), pnn_tflite_input(node, 0).id,
                              pnn_tflite_input(node, 1).id};
    pnn_tensor_id outputs[] = {node->spec.outputs[0], add_plain(node, PNN_INT64)};
    pnn_tflite_node draw =
        pnn_tflite_rewire(node, node->spec.name, inputs, 1 + node->inputs.count, outputs, 2);
    PNN_TFLITE_EMIT(&draw, {.name = "seeds", .integers = seeds, .count = 2});
    pnn_builder_write(builder, counter, outputs[1]);
}

enum { OPTIONS_RANDOM = 114 };

const pnn_tflite_operator pnn_tflite_signal[] = {
    {"COMPLEX_ABS", "complex_abs", OPTIONS_NONE, NULL, "complex64"},
    {"IMAG", "imaginary_part", OPTIONS_NONE, NULL, "complex64"},
    {"MULTINOMIAL", "random_choice", OPTIONS_RANDOM, random_numbers, "float32"},
    {"RANDOM_STANDARD_NORMAL", "random_normal", OPTIONS_RANDOM, random_numbers, "float32"},
    {"RANDOM_UNIFORM", "random_uniform", OPTIONS_RANDOM, random_numbers, "float32"},
    {"REAL", "real_part", OPTIONS_NONE, NULL, "complex64"},
    {"RFFT2D", "fourier", OPTIONS_NONE, rfft2d, "float32"},
    {0},
};
