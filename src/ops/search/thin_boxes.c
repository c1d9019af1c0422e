/* Non-maximum suppression, hard or soft, among boxes that differ from class to class. */
#include "ops/operands.h"
#include "ops/search/boxes.h"
#include "ops/search/ranking.h"

enum { BOXES, SCORES, IMAGES };
enum { CHOSEN, NEW_SCORES, COUNT };

static const pnn_attribute_rule rules[] = {
    {.name = "limit", .standard = -1, .lowest = -1, .highest = PNN_MAX_DIMENSION},
    {.name = "score_threshold", .kind = PNN_ATTRIBUTE_REAL},
    {.name = "overlap_threshold", .kind = PNN_ATTRIBUTE_REAL, .standard = 0.5F},
    {.name = "lowest_score", .kind = PNN_ATTRIBUTE_REAL},
    {.name = "spread", .kind = PNN_ATTRIBUTE_REAL},
    PNN_FLAG_RULE("linear"),
    {0},
};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, SCORES, 2, error));
    const pnn_shape *scores = &pnn_input(node, SCORES)->shape;
    PNN_TRY(pnn_require_shape(node, BOXES, "the boxes",
                              (pnn_shape){3, {scores->dims[0], scores->dims[1], 4}}, error));
    PNN_TRY(pnn_require_shape(node, IMAGES, "the images' numbers",
                              (pnn_shape){1, {scores->dims[0]}}, error));
    int64_t most = pnn_shape_elements(scores);
    pnn_nth_output(node, CHOSEN)->shape = (pnn_shape){2, {most, 2}};
    pnn_nth_output(node, NEW_SCORES)->shape = (pnn_shape){1, {most}};
    pnn_nth_output(node, COUNT)->shape = (pnn_shape){1, {1}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (pnn_input(node, BOXES)->type != PNN_FLOAT32 ||
        pnn_input(node, SCORES)->type != PNN_FLOAT32 ||
        pnn_nth_output(node, NEW_SCORES)->type != PNN_FLOAT32)
        return "the boxes and the scores must be float32";
    if (pnn_input(node, IMAGES)->type != PNN_INT32 ||
        pnn_nth_output(node, CHOSEN)->type != PNN_INT32 ||
        pnn_nth_output(node, COUNT)->type != PNN_INT32)
        return "the images' numbers, the choices and their count must be int32";
    return NULL;
}

static size_t limit_of(const pnn_node *node) {
    int64_t limit = pnn_node_integer(node, "limit");
    size_t most = pnn_tensor_elements(node->inputs[SCORES]);
    return limit < 0 ? most : pnn_min((size_t)limit, most);
}

typedef struct candidate {
    size_t index; /* Among the scores. */
    float score;
} candidate;

static size_t scratch(const pnn_node *node) {
    return limit_of(node) * sizeof(pnn_ranked) +
           pnn_tensor_elements(node->inputs[SCORES]) * sizeof(candidate);
}

static uint64_t depth(const pnn_node *node) { return limit_of(node); }

typedef struct thinning {
    const float (*boxes)[4];
    size_t limit;
    float overlap_threshold;
    float lowest_score;
    float spread;
    bool is_linear;
} thinning;

/* Lowers the score of a box that meets a chosen one, and returns whether it stays. */
static bool decay(const thinning *rule, pnn_box chosen, candidate *other) {
    float overlap = pnn_box_overlap(chosen, pnn_box_between(rule->boxes[other->index]));
    if (rule->spread > 0) {
        other->score *= expf(-overlap * overlap / rule->spread);
    } else if (overlap >= rule->overlap_threshold) {
        if (!rule->is_linear) return false;
        other->score *= 1 - overlap;
    }
    return other->score >= rule->lowest_score;
}

/* Moves the chosen boxes to the front, best first, and returns their count. */
static size_t thin_class(const thinning *rule, candidate *boxes, size_t count) {
    size_t chosen = 0;
    while (chosen < count && chosen < rule->limit) {
        size_t best = chosen;
        for (size_t i = chosen + 1; i < count; i++)
            if (boxes[i].score > boxes[best].score) best = i;
        candidate winner = boxes[best];
        memmove(boxes + chosen + 1, boxes + chosen, (best - chosen) * sizeof *boxes);
        boxes[chosen++] = winner;
        pnn_box box = pnn_box_between(rule->boxes[winner.index]);
        size_t kept = chosen;
        for (size_t i = chosen; i < count; i++)
            if (decay(rule, box, &boxes[i])) boxes[kept++] = boxes[i];
        count = kept;
    }
    return chosen;
}

static pnn_ranked rank_of(const candidate *boxes, uint32_t place) {
    return (pnn_ranked){.key = (uint64_t)~pnn_float_key(boxes[place].score) << 32 | place};
}

/* Keeps the best that fit the list, in their present order, and returns their count. */
static size_t keep_best(candidate *boxes, size_t count, pnn_shortlist list) {
    if (count <= list.limit) return count;
    for (uint32_t i = 0; i < count; i++) pnn_shortlist_offer(&list, rank_of(boxes, i));
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (rank_of(boxes, i).key <= list.heap.items[0].key) boxes[kept++] = boxes[i];
    return kept;
}

/* Chooses among the rows from `begin` up to `end`, and returns the count. */
static size_t thin_image(const pnn_call *call, const thinning *rule, size_t begin, size_t end,
                         candidate *boxes) {
    const float *scores = call->inputs[SCORES];
    size_t classes = (size_t)pnn_input(call->node, SCORES)->shape.dims[1], chosen = 0;
    float threshold = pnn_node_real(call->node, "score_threshold");
    for (size_t label = 0; label < classes; label++) {
        size_t count = 0;
        for (size_t i = begin * classes + label; i < end * classes; i += classes)
            if (scores[i] > threshold) boxes[chosen + count++] = (candidate){i, scores[i]};
        chosen += thin_class(rule, boxes + chosen, count);
    }
    return keep_best(boxes, chosen, (pnn_shortlist){{call->scratch, 0}, rule->limit});
}

static pnn_status thin_boxes(const pnn_call *call) {
    const pnn_node *node = call->node;
    thinning rule = {
        .boxes = (const float (*)[4])call->inputs[BOXES],
        .limit = limit_of(node),
        .overlap_threshold = pnn_node_real(node, "overlap_threshold"),
        .lowest_score = pnn_node_real(node, "lowest_score"),
        .spread = pnn_node_real(node, "spread"),
        .is_linear = pnn_node_integer(node, "linear"),
    };
    const int32_t *images = call->inputs[IMAGES];
    const int64_t *dims = pnn_input(node, SCORES)->shape.dims;
    size_t rows = (size_t)dims[0], classes = (size_t)dims[1], count = 0;
    candidate *boxes = rule.limit ? (candidate *)((pnn_ranked *)call->scratch + rule.limit) : NULL;
    for (size_t begin = 0, end = 0; rule.limit && begin < rows; begin = end) {
        while (end < rows && images[end] == images[begin]) end++;
        count += thin_image(call, &rule, begin, end, boxes + count);
    }
    int32_t (*chosen)[2] = call->outputs[CHOSEN];
    for (size_t i = 0; i < rows * classes; i++) {
        candidate box = i < count ? boxes[i] : (candidate){0};
        chosen[i][0] = (int32_t)(box.index / classes);
        chosen[i][1] = (int32_t)(box.index % classes);
        ((float *)call->outputs[NEW_SCORES])[i] = box.score;
    }
    *(int32_t *)call->outputs[COUNT] = (int32_t)count;
    return PNN_OK;
}

const pnn_op pnn_op_thin_boxes = {
    .name = "thin_boxes",
    .required_inputs = 3,
    .outputs = 3,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = thin_boxes,
    .scratch = scratch,
    .depth = depth,
};
