/* Functions of two 8-bit or int16 tensors. */
#include "backends/cpu/kernels/elements.h"

/* The term with the larger scale is only halved. */
PNN_INLINE vint term(vint x, size_t input, const pnn_binary_scaling *scaling) {
    pnn_multiplier multiplier = scaling->inputs[input];
    x = (vint)((vuint)x << scaling->headroom);
    if (multiplier.mantissa == 1 << 30 && multiplier.exponent == 0) return (x + 1) >> 1;
    return rescale_alike(x, multiplier);
}

/* A difference is the sum with a negated scale, to the last bit. */
enum { ADD_TO_EVEN = PNN_SELECT + 1, MULTIPLY_TO_EVEN };

PNN_INLINE vint combine(vint a, vint b, const pnn_binary_scaling *scaling, const int kind) {
    if (kind >= ADD_TO_EVEN) {
        vfloat first = to_floats(a) * scaling->scales[0];
        vfloat second = to_floats(b) * scaling->scales[1];
        return nearest_steps((kind == ADD_TO_EVEN ? first + second : first * second) /
                             scaling->scales[2]);
    }
    if (kind == PNN_MAXIMUM) return max_ints(a, b);
    if (kind == PNN_MINIMUM) return min_ints(a, b);
    if (kind == PNN_MULTIPLY) return rescale_alike(a * b, scaling->output);
    if (kind == PNN_PRELU)
        return choose_ints(a < 0, rescale_alike(a * b, scaling->output),
                           rescale_alike(a, scaling->inputs[0]));
    a = term(a, 0, scaling);
    b = term(b, 1, scaling);
    vint x = kind == PNN_ADD ? a + b : a - b;
    return rescale_alike(kind == PNN_SQUARED_DIFFERENCE ? x * x : x, scaling->output);
}

/* A `size` that is not 0 is that of every operand. */
PNN_INLINE vint operand(const pnn_binary *binary, const pnn_binary_rows *rows, size_t input,
                        size_t row, size_t i, size_t count, size_t size) {
    if (!size) size = binary->inputs[input].size;
    pnn_byte_input reading = binary->inputs[input].reading;
    const uint8_t *at =
        (const uint8_t *)rows->inputs[input] + row * rows->row_strides[input] * size;
    if (rows->strides[input])
        return load_elements(at + i * size, count, size == 1 ? 1 : 2, reading);
    return splat_int((size == 1 ? *at ^ reading.flip : *(const int16_t *)at) - reading.offset);
}

PNN_INLINE vint compute(const pnn_binary *binary, const pnn_binary_rows *rows, size_t row, size_t i,
                        size_t count, const int kind, const size_t size) {
    return combine(operand(binary, rows, 0, row, i, count, size),
                   operand(binary, rows, 1, row, i, count, size), &binary->scaling, kind);
}

PNN_INLINE void block(const pnn_binary *binary, const pnn_binary_rows *rows, size_t row, size_t i,
                      size_t count, const int kind, const size_t size) {
    vint low = compute(binary, rows, row, i, count, kind, size);
    vint high =
        count > VECTOR ? compute(binary, rows, row, i + VECTOR, count - VECTOR, kind, size) : low;
    size_t output_size = size ? size : binary->output.size == 1 ? 1 : 2;
    store_elements((char *)rows->output + (row * rows->length + i) * output_size, low, high, count,
                   output_size, binary->output.writing);
}

PNN_INLINE void whole_blocks(const pnn_binary binary, const pnn_binary_rows rows, const int kind,
                             const size_t size) {
    for (size_t row = 0; row < rows.rows; row++)
        for (size_t i = 0; i + BLOCK <= rows.length; i += BLOCK)
            block(&binary, &rows, row, i, BLOCK, kind, size);
}

static void compute_rows(const pnn_binary *binary, const pnn_binary_rows *rows) {
    int kind = (int)binary->kind;
    pnn_binary negated;
    if (binary->scaling.scales[2]) {
        if (kind == PNN_SUBTRACT) {
            negated = *binary;
            negated.scaling.scales[1] *= -1;
            binary = &negated;
        }
        kind = kind == PNN_MULTIPLY ? MULTIPLY_TO_EVEN : ADD_TO_EVEN;
    }
    bool is_narrow = binary->output.size == 1;
    if (kind == ADD_TO_EVEN && is_narrow)
        whole_blocks(*binary, *rows, ADD_TO_EVEN, 1);
    else if (kind == MULTIPLY_TO_EVEN && is_narrow)
        whole_blocks(*binary, *rows, MULTIPLY_TO_EVEN, 1);
    else if (kind == PNN_ADD && is_narrow)
        whole_blocks(*binary, *rows, PNN_ADD, 1);
    else if (kind == PNN_ADD)
        whole_blocks(*binary, *rows, PNN_ADD, 2);
    else if (kind == PNN_MULTIPLY && is_narrow)
        whole_blocks(*binary, *rows, PNN_MULTIPLY, 1);
    else if (kind == PNN_MULTIPLY)
        whole_blocks(*binary, *rows, PNN_MULTIPLY, 2);
    else if (is_narrow)
        whole_blocks(*binary, *rows, kind, 1);
    else
        whole_blocks(*binary, *rows, kind, 0);

    size_t rest = rows->length % BLOCK;
    for (size_t row = 0; rest && row < rows->rows; row++)
        block(binary, rows, row, rows->length - rest, rest, kind, 0);
}

enum { ESTIMATED_VECTORS = 4 };

/* Returns false, and writes nothing, if an estimate is too near a half to be trusted. */
PNN_INLINE bool estimate_sums(const pnn_binary *binary, const uint8_t *a, const uint8_t *b,
                              uint8_t *output) {
    const int32_t one = 1 << PNN_ESTIMATE_BITS;
    const uint8_t *inputs[] = {a, b};
    uint32_t start = one / 2 + PNN_ESTIMATE_MARGIN;
    for (size_t i = 0; i < 2; i++)
        start -= (uint32_t)binary->inputs[i].reading.offset * (uint32_t)binary->factors[i];
    vint sums[ESTIMATED_VECTORS], nearest = splat_int(one);
    UNROLL
    for (size_t v = 0; v < ESTIMATED_VECTORS; v++) {
        vuint x = (vuint){0} + start;
        UNROLL
        for (size_t i = 0; i < 2; i++)
            x += (vuint)(load_bytes(inputs[i] + v * VECTOR) ^ binary->inputs[i].reading.flip) *
                 (uint32_t)binary->factors[i];
        nearest = min_ints(nearest, (vint)x & (one - 1));
        sums[v] = (vint)x >> PNN_ESTIMATE_BITS;
    }
    if (is_any_set(nearest < 2 * PNN_ESTIMATE_MARGIN)) return false;
    const pnn_byte_output writing = binary->output.writing;
    vbytes narrowed[2];
    narrow_four(sums, writing.zero_point, writing.range.lowest, writing.range.highest, narrowed);
    UNROLL
    for (size_t i = 0; i < 2; i++) memcpy(output + i * BLOCK, &narrowed[i], BLOCK);
    return true;
}

/* Where the scales make halves common, an estimate is soon no longer tried. */
static void estimate_row(const pnn_binary *exact, const uint8_t *a, const uint8_t *b,
                         uint8_t *output, size_t length) {
    const pnn_binary binary = *exact; /* No store can change a copy. */
    const size_t span = ESTIMATED_VECTORS * VECTOR;
    for (size_t i = 0, misses = 0; i < length; misses++) {
        while (i + span <= length && estimate_sums(&binary, a + i, b + i, output + i)) i += span;
        size_t count = misses > 4 + i / span / 4 ? length - i : pnn_min(length - i, span);
        compute_rows(exact, &(pnn_binary_rows){.inputs = {a + i, b + i},
                                               .strides = {1, 1},
                                               .output = output + i,
                                               .rows = 1,
                                               .length = count});
        i += count;
    }
}

void KERNEL(binary_quantized)(const pnn_binary *binary, const pnn_binary_rows *rows) {
    if (binary->factors[0] && rows->rows == 1 && rows->strides[0] && rows->strides[1])
        estimate_row(binary, rows->inputs[0], rows->inputs[1], rows->output, rows->length);
    else
        compute_rows(binary, rows);
}
