/* Einsum. The operands are multiplied from left to right, and each label is summed out as soon as
 * nothing later needs it. */
#include "formats/onnx/lower/reduction.h"

#include <string.h>

/* A label is a letter's place in ASCII order, or comes after those for an axis of the ellipsis. */
enum { LETTERS = 52, LABELS = LETTERS + PNN_MAX_RANK };

typedef uint64_t label_set;

typedef struct labels {
    size_t count;
    int each[LABELS];
} labels;

typedef struct term {
    pnn_onnx_value value;
    labels axes;
} term;

static label_set bit(int label) { return UINT64_C(1) << label; }

static label_set set_of(const labels *list) {
    label_set set = 0;
    for (size_t i = 0; i < list->count; i++) set |= bit(list->each[i]);
    return set;
}

/* The list, and then the members of `set` in rising order. */
static labels extended(labels list, label_set set) {
    for (int label = 0; label < LABELS && list.count < LABELS; label++)
        if (set & bit(label)) list.each[list.count++] = label;
    return list;
}

static labels ordered(label_set first, label_set second, label_set third) {
    return extended(extended(extended((labels){0}, first), second), third);
}

/* The list's count if it is not there. */
static size_t position_of(const labels *list, int label) {
    size_t i = 0;
    while (i < list->count && list->each[i] != label) i++;
    return i;
}

/* The axes whose labels are in the set. */
static pnn_onnx_value axes_of(const pnn_onnx_node *node, const labels *list, label_set set) {
    int64_t axes[LABELS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (set & bit(list->each[i])) axes[count++] = (int64_t)i;
    return pnn_onnx_vector(node, axes, count);
}

/* ---- The equation ---- */

static label_set ellipsis_labels(size_t count) { return bit(LABELS) - bit(LABELS - (int)count); }

/* Reads up to a comma, an arrow or the end. An ellipsis stands for `hidden` axes. */
static bool read_labels(const char **text, size_t hidden, labels *list) {
    *list = (labels){0};
    for (char c = **text; c && c != ',' && c != '-'; c = *++*text) {
        if (list->count > PNN_MAX_RANK) return false;
        if (c >= 'A' && c <= 'Z') {
            list->each[list->count++] = c - 'A';
        } else if (c >= 'a' && c <= 'z') {
            list->each[list->count++] = c - 'a' + LETTERS / 2;
        } else if (strncmp(*text, "...", 3) == 0) {
            *list = extended(*list, ellipsis_labels(hidden));
            *text += 2;
        } else if (c != ' ') {
            return false;
        }
    }
    return list->count <= PNN_MAX_RANK;
}

static bool read_equation(pnn_onnx_node *node, const char *text, term *terms, labels *output) {
    label_set seen = 0, repeated = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        labels *axes = &terms[i].axes;
        terms[i].value = node->inputs[i];
        size_t rank = (size_t)pnn_onnx_rank(node, node->inputs[i]);
        if (i && *text != ',') return false;
        text += i != 0;
        if (!read_labels(&(const char *){text}, 0, axes) || axes->count > rank ||
            !read_labels(&text, rank - axes->count, axes) || axes->count != rank)
            return false;
        for (size_t axis = 0; axis < rank; axis++) {
            repeated |= seen & bit(axes->each[axis]);
            seen |= bit(axes->each[axis]);
        }
    }
    label_set hidden = seen & ellipsis_labels(PNN_MAX_RANK);
    *output = ordered(hidden, seen & ~repeated & ~hidden, 0);
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        if (!read_labels(&text, (size_t)__builtin_popcountll(hidden), output)) return false;
    }
    label_set kept = set_of(output);
    return !*text && !(kept & ~seen) && (size_t)__builtin_popcountll(kept) == output->count;
}

/* ---- Terms ---- */

/* The term's axes in that order, with one of size 1 for each label that it lacks. */
static pnn_onnx_value arranged(const pnn_onnx_node *node, const term *from, const labels *order) {
    int64_t permutation[LABELS];
    size_t count = 0;
    bool moves = false;
    for (size_t i = 0; i < order->count; i++) {
        size_t axis = position_of(&from->axes, order->each[i]);
        if (axis == from->axes.count) continue;
        moves |= axis != count;
        permutation[count++] = (int64_t)axis;
    }
    pnn_onnx_value value = from->value;
    if (moves) value = APPLY(node, "transpose", value, pnn_onnx_vector(node, permutation, count));
    if (count == order->count) return value;
    return APPLY(node, "expand_dims", value, axes_of(node, order, ~set_of(&from->axes)));
}

/* Each label that repeats comes to stand for a diagonal, which becomes the first axis. */
static term without_repeats(const pnn_onnx_node *node, term from) {
    for (size_t second = 1; second < from.axes.count; second++) {
        int label = from.axes.each[second];
        size_t first = position_of(&from.axes, label);
        if (first == second) continue;
        int64_t permutation[LABELS] = {(int64_t)first, (int64_t)second};
        labels rest = {1, {label}};
        for (size_t axis = 0; axis < from.axes.count; axis++) {
            if (axis == first || axis == second) continue;
            rest.each[rest.count++] = from.axes.each[axis];
            permutation[rest.count] = (int64_t)axis;
        }
        pnn_onnx_value square = APPLY(node, "transpose", from.value,
                                      pnn_onnx_vector(node, permutation, from.axes.count));
        pnn_onnx_value steps = APPLY(node, "range", INTEGERS(node, 0),
                                     pnn_onnx_sizes(node, square, 0, 1), INTEGERS(node, 1));
        pnn_onnx_value pairs =
            APPLY_WITH(node, "stack", ATTRIBUTES({.name = "axis", .integer = 1}), steps, steps);
        from = (term){APPLY(node, "gather_nd", square, pairs), rest};
        second = 0;
    }
    return from;
}

static term summed(const pnn_onnx_node *node, term from, label_set kept) {
    if (!(set_of(&from.axes) & ~kept)) return from;
    term to = {.value = APPLY(node, "reduce_sum", from.value, axes_of(node, &from.axes, ~kept))};
    for (size_t i = 0; i < from.axes.count; i++)
        if (kept & bit(from.axes.each[i])) to.axes.each[to.axes.count++] = from.axes.each[i];
    return to;
}

/* The axes from `begin` up to `end` become one. */
static pnn_onnx_value merged(const pnn_onnx_node *node, pnn_onnx_value value, int64_t begin,
                             int64_t end) {
    if (end == begin + 1) return value;
    pnn_onnx_value size =
        APPLY_WITH(node, "reduce_product", ATTRIBUTES({.name = "keep_dims", .integer = 1}),
                   pnn_onnx_sizes(node, value, begin, end), INTEGERS(node, 0));
    pnn_onnx_value before = pnn_onnx_sizes(node, value, 0, begin);
    pnn_onnx_value after = pnn_onnx_sizes(node, value, end, PNN_ONNX_END);
    return APPLY(node, "reshape", value, JOIN(node, 0, before, size, after));
}

/* Weights that have no size of 1 to repeat must not come to depend on the other term's shape, or
 * they could not be packed. Stretching that term checks the sizes. */
static bool may_stretch(const pnn_onnx_node *node, const term *from, const term *other,
                        label_set depth) {
    bool may = !pnn_onnx_is_fixed(node, from->value) || pnn_onnx_is_fixed(node, other->value);
    for (size_t i = 0; !may && i < from->axes.count; i++)
        may = depth & bit(from->axes.each[i]) && pnn_onnx_shape(node, from->value)->dims[i] <= 1;
    return may;
}

/* Broadcasts the axes in `depth` to the other term's sizes, which a matrix product would not. */
static term stretched(const pnn_onnx_node *node, const term *from, const term *other,
                      label_set depth) {
    if (!may_stretch(node, from, other, depth)) return *from;
    int64_t places[LABELS] = {0};
    for (size_t i = 0; i < from->axes.count; i++) {
        int label = from->axes.each[i];
        places[i] = (int64_t)(depth & bit(label) ? position_of(&other->axes, label) + 1 : 0);
    }
    pnn_onnx_value one = INTEGERS(node, 1);
    pnn_onnx_value sizes = JOIN(node, 0, one, pnn_onnx_sizes(node, other->value, 0, PNN_ONNX_END));
    sizes = APPLY(node, "gather", sizes, pnn_onnx_vector(node, places, from->axes.count));
    return (term){APPLY_WITH(node, "broadcast", ATTRIBUTES({.name = "mutual", .integer = 1}),
                             from->value, sizes),
                  from->axes};
}

/* A label that only one of the terms has is among those kept. */
static term multiplied(const pnn_onnx_node *node, const term *left, const term *right,
                       label_set kept) {
    label_set shared = set_of(&left->axes) & set_of(&right->axes);
    label_set batch = shared & kept, depth = shared & ~kept;
    label_set rows = set_of(&left->axes) & ~shared, columns = set_of(&right->axes) & ~shared;
    labels result = ordered(batch, rows, columns);
    if (!depth || pnn_onnx_describe_type(left->value.type)->computed != PNN_FLOAT32) {
        labels all = extended(result, depth);
        pnn_onnx_value first = arranged(node, left, &all), second = arranged(node, right, &all);
        return summed(node, (term){APPLY(node, "multiply", first, second), all}, kept);
    }
    labels left_order = ordered(batch, rows, depth), right_order = ordered(batch, depth, columns);
    term wide_left = stretched(node, left, right, depth);
    term wide_right = stretched(node, right, left, depth);
    pnn_onnx_value first = arranged(node, &wide_left, &left_order);
    pnn_onnx_value second = arranged(node, &wide_right, &right_order);
    int64_t outer = __builtin_popcountll(batch), rows_end = __builtin_popcountll(batch | rows);
    int64_t depth_end = __builtin_popcountll(shared);
    pnn_onnx_value row_sizes = pnn_onnx_sizes(node, first, outer, rows_end);
    pnn_onnx_value column_sizes = pnn_onnx_sizes(node, second, depth_end, PNN_ONNX_END);
    first = merged(node, merged(node, first, rows_end, (int64_t)left_order.count), outer, rows_end);
    second =
        merged(node, merged(node, second, depth_end, (int64_t)right_order.count), outer, depth_end);
    pnn_onnx_value product = APPLY(node, "matrix_multiply", first, second);
    pnn_onnx_value shape =
        JOIN(node, 0, pnn_onnx_sizes(node, product, 0, outer), row_sizes, column_sizes);
    return (term){APPLY(node, "reshape", product, shape), result};
}

void pnn_onnx_einsum(pnn_onnx_node *node) {
    const char *equation = pnn_onnx_text(node, "equation", "");
    size_t count = node->input_count;
    term *terms = pnn_onnx_allocate(node->scope->reader, count, sizeof *terms);
    label_set *needed = pnn_onnx_allocate(node->scope->reader, count, sizeof *needed);
    if (!terms || !needed) return;
    labels output;
    if (!read_equation(node, equation, terms, &output)) {
        if (!*node->refusal)
            pnn_onnx_reject(node, "the equation \"%.80s\" does not fit its operands", equation);
        return;
    }
    /* The labels that are needed after each term. */
    needed[count - 1] = set_of(&output);
    for (size_t i = count - 1; i > 0; i--) needed[i - 1] = needed[i] | set_of(&terms[i].axes);

    term total = summed(node, without_repeats(node, terms[0]), needed[0]);
    for (size_t i = 1; i < count; i++) {
        term next = summed(node, without_repeats(node, terms[i]), needed[i] | set_of(&total.axes));
        total = multiplied(node, &total, &next, needed[i]);
    }
    node->outputs[0] = arranged(node, &total, &output);
}
