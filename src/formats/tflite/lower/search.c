/* Operators that find, sort and choose. */
#include <math.h>

#include "formats/tflite/flexbuffer.h"
#include "formats/tflite/lower.h"
#include "graph/types.h"

static pnn_tensor_id add_plain(const pnn_tflite_node *node, pnn_type type) {
    return pnn_tflite_temporary(node, &(pnn_tensor_info){.type = type});
}

/* For a lowering that gives its node other operands, whose number the verifier cannot check. */
static bool has_operands(const pnn_tflite_node *node, size_t inputs, size_t outputs) {
    if (node->inputs.count == inputs && node->outputs.count == outputs) return true;
    pnn_tflite_refuse(node, "it has %zu inputs and %zu outputs, and takes %zu and %zu",
                      node->inputs.count, node->outputs.count, inputs, outputs);
    return false;
}

static void emit_on(const pnn_tflite_node *node, const char *name, const pnn_tensor_id *inputs,
                    size_t input_count, const pnn_tensor_id *outputs, size_t output_count) {
    pnn_tflite_node part =
        pnn_tflite_rewire(node, name, inputs, input_count, outputs, output_count);
    pnn_tflite_emit(&part, NULL, 0);
}

/* Makes the first output the start of `largest`, which has a rank of 1 or 2. */
static void trim(const pnn_tflite_node *node, pnn_tensor_id largest, pnn_tensor_id sizes,
                 int rank) {
    pnn_tensor_id begins =
        pnn_tflite_constant(node, PNN_INT32, (pnn_shape){1, {rank}}, (int32_t[]){0, 0});
    emit_on(node, "slice", PNN_TFLITE_IDS(largest, begins, sizes), node->spec.outputs, 1);
}

static void where(const pnn_tflite_node *node) {
    if (!has_operands(node, 1, 1)) return;
    pnn_tensor_id positions = add_plain(node, pnn_tflite_output(node, 0).info.type);
    pnn_tensor_id count = add_plain(node, PNN_INT32), sizes = add_plain(node, PNN_INT32);
    pnn_tensor_id all = pnn_tflite_constant(node, PNN_INT32, (pnn_shape){1, {1}}, &(int32_t){-1});
    emit_on(node, "nonzero", node->spec.inputs, 1, PNN_TFLITE_IDS(positions, count));
    emit_on(node, "concatenate", PNN_TFLITE_IDS(count, all), PNN_TFLITE_IDS(sizes));
    trim(node, positions, sizes, 2);
}

static void unique(const pnn_tflite_node *node) {
    if (!has_operands(node, 1, 2)) return;
    pnn_tensor_info declared = pnn_tflite_output(node, 0).info;
    pnn_tensor_id values = pnn_tflite_temporary(node, &declared);
    pnn_tensor_id count = add_plain(node, PNN_INT32);
    emit_on(node, "unique", node->spec.inputs, 1,
            PNN_TFLITE_IDS(values, node->spec.outputs[1], count));
    trim(node, values, count, 1);
}

static void bucketize(const pnn_tflite_node *node) {
    enum { BOUNDARIES = 0 };
    if (!has_operands(node, 1, 1)) return;
    pnn_flat_vector edges = pnn_flat_scalars(node->options, BOUNDARIES, sizeof(float));
    for (size_t i = 1; i < edges.count; i++) {
        if (pnn_flat_float_at(edges, i - 1) <= pnn_flat_float_at(edges, i)) continue;
        pnn_tflite_refuse(node, "its boundaries are not sorted");
        return;
    }
    pnn_tensor_id boundaries = pnn_tflite_constant(
        node, PNN_FLOAT32, (pnn_shape){1, {(int64_t)edges.count}}, edges.elements);
    emit_on(node, "bucketize", PNN_TFLITE_IDS(node->spec.inputs[0], boundaries), node->spec.outputs,
            1);
}

/* Version 4 has no sigma, and does not give the scores. */
static void hard_suppression(const pnn_tflite_node *node) {
    if (!has_operands(node, 5, 2)) return;
    const pnn_tensor_id *outputs = node->spec.outputs;
    emit_on(node, "suppress_boxes", node->spec.inputs, 5,
            PNN_TFLITE_IDS(outputs[0], add_plain(node, PNN_FLOAT32), outputs[1]));
}

static void embedding_lookup_sparse(const pnn_tflite_node *node) {
    enum { COMBINER = 0, SQRTN = 2 };
    int combiner = pnn_flat_uint8(node->options, COMBINER);
    if (combiner > SQRTN)
        pnn_tflite_refuse(node, "combiner %d is unknown", combiner);
    else
        PNN_TFLITE_EMIT(node, {.name = "norm", .integer = combiner});
}

static void lsh_projection(const pnn_tflite_node *node) {
    enum { TYPE = 0, SPARSE = 1, DENSE = 2 };
    int type = pnn_flat_uint8(node->options, TYPE);
    if (type == SPARSE || type == DENSE)
        PNN_TFLITE_EMIT(node, {.name = "packed", .integer = type == SPARSE});
    else
        pnn_tflite_refuse(node, "projection type %d is unknown", type);
}

/* The verifier refuses one that is out of range, or NaN. */
static int64_t to_count(double number) { return (int64_t)fmin(fmax(number, -0x1p62), 0x1p62); }

static void detection_post_process(const pnn_tflite_node *node) {
    static const struct {
        const char *key;
        const char *attribute;
    } required[] = {
        {"num_classes", "classes"},
        {"max_detections", "detections"},
        {"max_classes_per_detection", "classes_per_detection"},
        {"nms_iou_threshold", "overlap_threshold"},
        {"y_scale", "y_scale"},
        {"x_scale", "x_scale"},
        {"h_scale", "height_scale"},
        {"w_scale", "width_scale"},
    };
    pnn_flex_map map = pnn_flex_open(node->custom_options.elements, node->custom_options.count);
    bool is_regular = pnn_flex_number(&map, "use_regular_nms", 0) != 0;
    int64_t per_class = to_count(pnn_flex_number(&map, "detections_per_class", 100));
    pnn_attribute attributes[2 + PNN_COUNT(required)] = {
        {.name = "detections_per_class", .integer = is_regular ? per_class : 0},
        {.name = "score_threshold", .real = (float)pnn_flex_number(&map, "nms_score_threshold", 0)},
    };
    const char *missing = is_regular && per_class == 0 ? "detections_per_class" : NULL;
    for (size_t i = 0; i < PNN_COUNT(required); i++) {
        double number = pnn_flex_number(&map, required[i].key, NAN);
        if (isnan(number)) missing = required[i].key;
        attributes[2 + i] = (pnn_attribute){
            .name = required[i].attribute, .integer = to_count(number), .real = (float)number};
    }
    if (map.is_damaged)
        pnn_tflite_refuse(node, "its options are not a FlexBuffer map of numbers");
    else if (missing)
        pnn_tflite_refuse(node, "its options give no %s", missing);
    else
        pnn_tflite_emit(node, attributes, PNN_COUNT(attributes));
}

enum { OPTIONS_LSH_PROJECTION = 4, OPTIONS_EMBEDDING_LOOKUP_SPARSE = 20, OPTIONS_BUCKETIZE = 115 };

const pnn_tflite_operator pnn_tflite_search[] = {
    {"BUCKETIZE", "bucketize", OPTIONS_BUCKETIZE, bucketize, "float32 float64 int32 int64"},
    {"CUSTOM:TFLite_Detection_PostProcess", "detect_boxes", OPTIONS_NONE, detection_post_process,
     "float32 uint8"},
    {"EMBEDDING_LOOKUP_SPARSE", "combine_embeddings", OPTIONS_EMBEDDING_LOOKUP_SPARSE,
     embedding_lookup_sparse, "float32"},
    {"HASHTABLE_LOOKUP", "look_up_keys", OPTIONS_NONE, NULL,
     "float32 int8 uint8 int16 int32 int64 bool complex64"},
    {"LSH_PROJECTION", "hash_projection", OPTIONS_LSH_PROJECTION, lsh_projection,
     "float32 int8 uint8 int16 int32 int64 bool complex64"},
    {"NON_MAX_SUPPRESSION_V4", "suppress_boxes", OPTIONS_NONE, hard_suppression, "float32"},
    {"NON_MAX_SUPPRESSION_V5", "suppress_boxes", OPTIONS_NONE, NULL, "float32"},
    {"TOPK_V2", "top_k", OPTIONS_NONE, NULL, "float32 int8 uint8 int16 int32 int64"},
    {"UNIQUE", "unique", OPTIONS_NONE, unique, "float32 int8 uint8 int16 int32 int64"},
    {"WHERE", "nonzero", OPTIONS_NONE, where, "float32 int8 uint8 int32 uint32 int64 bool"},
    {0},
};
