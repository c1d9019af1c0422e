/* Chooses among a detector's boxes. A box is decoded only when its turn comes. */
#include "ops/search/detection.h"

#include "ops/search/boxes.h"
#include "ops/search/ranking.h"

typedef struct kept_box {
    pnn_box box;
    uint32_t anchor;
} kept_box;

typedef struct detector {
    const pnn_call *call;
    size_t image;
    pnn_score_rows rows;
    size_t detections;
    size_t classes_per_detection;
    float score_threshold;
    float overlap_threshold;
    float scales[4];
    /* In the scratch, in this order. */
    const float *peaks;
    pnn_heap queue;
    pnn_ranked *shortlisted;
    kept_box *kept;
} detector;

static size_t read_size(const pnn_node *node, const char *name) {
    return (size_t)pnn_node_integer(node, name);
}

pnn_score_rows pnn_detection_rows(const pnn_node *node, size_t image) {
    const int64_t *dims = pnn_input(node, PNN_DETECTION_SCORES)->shape.dims;
    size_t anchors = (size_t)dims[1], stride = (size_t)dims[2];
    size_t classes = read_size(node, "classes");
    return (pnn_score_rows){image * anchors * stride + stride - classes, stride, anchors, classes};
}

static size_t peak_bytes(size_t anchors) {
    return pnn_round_up(anchors * sizeof(float), sizeof(pnn_ranked));
}

static size_t longest_shortlist(const pnn_node *node) {
    return pnn_max(read_size(node, "detections"), read_size(node, "classes_per_detection"));
}

size_t pnn_detection_scratch(const pnn_node *node) {
    size_t anchors = pnn_detection_rows(node, 0).anchors;
    return peak_bytes(anchors) + (anchors + longest_shortlist(node)) * sizeof(pnn_ranked) +
           pnn_min(anchors, read_size(node, "detections")) * sizeof(kept_box);
}

/* Anchors and offsets are a centre's y and x, then a height and a width. */
static pnn_box decode(const detector *state, size_t anchor) {
    const pnn_call *call = state->call;
    size_t stride = (size_t)pnn_input(call->node, PNN_DETECTION_OFFSETS)->shape.dims[2];
    size_t first = (state->image * state->rows.anchors + anchor) * stride;
    double offsets[4], base[4];
    for (size_t i = 0; i < 4; i++) {
        offsets[i] =
            (double)pnn_detection_load(call, PNN_DETECTION_OFFSETS, first + i) / state->scales[i];
        base[i] = pnn_detection_load(call, PNN_DETECTION_ANCHORS, anchor * 4 + i);
    }
    float y = (float)(offsets[0] * base[2] + base[0]);
    float x = (float)(offsets[1] * base[3] + base[1]);
    float half_height = (float)(exp(offsets[2]) / 2 * base[2]);
    float half_width = (float)(exp(offsets[3]) / 2 * base[3]);
    return (pnn_box){y - half_height, x - half_width, y + half_height, x + half_width};
}

static void enqueue(detector *state, uint32_t anchor, float score) {
    state->queue.items[state->queue.count++] = (pnn_ranked){pnn_float_key(score), ~anchor, anchor};
}

/* Empties the queue, best first, keeping each box that overlaps none of those kept before it. */
static size_t keep_distinct(detector *state, size_t limit) {
    size_t count = 0;
    pnn_heap_arrange(&state->queue);
    while (count < limit && state->queue.count) {
        uint32_t anchor = pnn_heap_pop(&state->queue).index;
        pnn_box box = decode(state, anchor);
        bool overlaps = false;
        for (size_t i = 0; i < count && !overlaps; i++)
            overlaps = pnn_box_overlap(state->kept[i].box, box) > state->overlap_threshold;
        if (!overlaps) state->kept[count++] = (kept_box){box, anchor};
    }
    state->queue.count = 0;
    return count;
}

static float score_of(const detector *state, size_t anchor, size_t label) {
    return pnn_detection_score(state->call, &state->rows, anchor, label);
}

static void write_slot(const detector *state, size_t slot, pnn_box box, uint32_t label,
                       float score) {
    void *const *outputs = state->call->outputs;
    slot += state->image * state->detections * state->classes_per_detection;
    ((pnn_box *)outputs[PNN_DETECTED_BOXES])[slot] = box;
    ((float *)outputs[PNN_DETECTED_CLASSES])[slot] = (float)label;
    ((float *)outputs[PNN_DETECTED_SCORES])[slot] = score;
}

/* Boxes compete by their best scores, whatever the class. */
static size_t choose_across_classes(detector *state) {
    for (uint32_t anchor = 0; anchor < state->rows.anchors; anchor++)
        if (state->peaks[anchor] >= state->score_threshold)
            enqueue(state, anchor, state->peaks[anchor]);
    size_t count = keep_distinct(state, state->detections);
    for (size_t i = 0; i < count; i++) {
        kept_box kept = state->kept[i];
        pnn_shortlist labels = {{state->shortlisted, 0},
                                pnn_min(state->classes_per_detection, state->rows.classes)};
        for (uint32_t label = 0; label < state->rows.classes; label++) {
            uint32_t key = ~pnn_float_key(score_of(state, kept.anchor, label));
            pnn_shortlist_offer(&labels, (pnn_ranked){.key = key, .index = label});
        }
        pnn_shortlist_sort(&labels);
        for (size_t j = 0; j < labels.limit; j++) {
            uint32_t label = state->shortlisted[j].index;
            write_slot(state, i * state->classes_per_detection + j, kept.box, label,
                       score_of(state, kept.anchor, label));
        }
    }
    return count;
}

/* A box competes only with those of its class. The survivors are ranked by score and class, which
 * share a key, and then by anchor. */
static size_t choose_within_classes(detector *state, size_t limit) {
    pnn_shortlist best = {{state->shortlisted, 0}, state->detections};
    float bar = state->score_threshold;
    for (uint32_t label = 0; label < state->rows.classes; label++) {
        for (uint32_t anchor = 0; anchor < state->rows.anchors; anchor++) {
            if (state->peaks[anchor] < bar) continue;
            float score = score_of(state, anchor, label);
            if (score >= bar) enqueue(state, anchor, score);
        }
        size_t count = keep_distinct(state, pnn_min(limit, state->detections));
        for (size_t i = 0; i < count; i++) {
            uint32_t anchor = state->kept[i].anchor;
            uint64_t key = ~pnn_float_key(score_of(state, anchor, label));
            pnn_shortlist_offer(&best, (pnn_ranked){key << 32 | label, anchor, anchor});
        }
        if (best.heap.count == best.limit)
            bar = score_of(state, best.heap.items[0].index, (uint32_t)best.heap.items[0].key);
    }
    pnn_shortlist_sort(&best);
    for (size_t i = 0; i < best.heap.count; i++) {
        uint32_t anchor = best.heap.items[i].index, label = (uint32_t)best.heap.items[i].key;
        write_slot(state, i, decode(state, anchor), label, score_of(state, anchor, label));
    }
    return best.heap.count;
}

void pnn_detection_choose(const pnn_call *call, size_t image) {
    const pnn_node *node = call->node;
    detector state = {
        .call = call,
        .image = image,
        .rows = pnn_detection_rows(node, image),
        .detections = read_size(node, "detections"),
        .classes_per_detection = read_size(node, "classes_per_detection"),
        .score_threshold = pnn_node_real(node, "score_threshold"),
        .overlap_threshold = pnn_node_real(node, "overlap_threshold"),
        .scales = {pnn_node_real(node, "y_scale"), pnn_node_real(node, "x_scale"),
                   pnn_node_real(node, "height_scale"), pnn_node_real(node, "width_scale")},
        .peaks = call->scratch,
    };
    state.queue.items = (pnn_ranked *)((char *)call->scratch + peak_bytes(state.rows.anchors));
    state.shortlisted = state.queue.items + state.rows.anchors;
    state.kept = (kept_box *)(state.shortlisted + longest_shortlist(node));

    for (size_t slot = 0; slot < state.detections * state.classes_per_detection; slot++)
        write_slot(&state, slot, (pnn_box){0}, 0, 0);
    size_t per_class = read_size(node, "detections_per_class");
    size_t count = 0;
    if (state.detections && state.rows.anchors)
        count =
            per_class ? choose_within_classes(&state, per_class) : choose_across_classes(&state);
    ((float *)call->outputs[PNN_DETECTED_COUNT])[image] = (float)count;
}
