/* The products of recurrent layers. Those with the state have a single row for each sequence, so a
 * lone row takes several panels at once, to keep enough sums in flight. */
#include "backends/cpu/kernels/recurrent.h"

enum {
    WIDE = PNN_RECURRENT_PANEL_VECTORS,
    PANEL = WIDE * LANES,
    /* Of rows times panels, in a tile. Integer products need registers to widen their weights. */
    MOST_FLOAT_PIECES = 3,
    MOST_BYTE_PIECES = 2
};

PNN_INLINE void float_tile(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,
                           size_t column, const size_t height, const size_t panels) {
    const size_t vectors = panels * WIDE;
    size_t depth = matrix->depth;
    const float *weights = (const float *)matrix->weights + column * depth;
    vfloat sums[MOST_FLOAT_PIECES * WIDE];
    UNROLL
    for (size_t i = 0; i < height * vectors; i++)
        sums[i] =
            load_floats((const float *)rows[i / vectors].start + column + i % vectors * VECTOR);
    for (size_t k = 0; k < depth; k++, weights += PANEL) {
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            vfloat weight = load_floats(weights + v / WIDE * depth * PANEL + v % WIDE * VECTOR);
            if (height > 1) PIN_VECTOR(weight);
            UNROLL
            for (size_t r = 0; r < height; r++)
                sums[r * vectors + v] = multiply_add(splat_float(((const float *)rows[r].input)[k]),
                                                     weight, sums[r * vectors + v]);
        }
    }
    UNROLL
    for (size_t i = 0; i < height * vectors; i++)
        store_floats((float *)rows[i / vectors].sums + column + i % vectors * VECTOR, sums[i]);
}

static void add_products(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *row,
                         size_t column, const vint *products, size_t vectors) {
    for (size_t v = 0; v < vectors; v++, column += VECTOR) {
        if (matrix->kind == PNN_RECURRENT_DYNAMIC) {
            vfloat scales = row->scale * load_floats(matrix->scales + column);
            store_floats((float *)row->sums + column,
                         load_floats((const float *)row->start + column) +
                             to_floats(products[v]) * scales);
        } else {
            vint x = (vint)((vuint)products[v] + (vuint)load_ints(matrix->biases + column));
            store_ints((int32_t *)row->sums + column,
                       add_rescaled(load_ints((const int32_t *)row->start + column), x,
                                    load_ints(matrix->mantissas + column),
                                    load_ints(matrix->exponents + column)));
        }
    }
}

PNN_INLINE void byte_tile(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,
                          size_t column, const size_t height, const size_t panels) {
    const size_t vectors = panels * WIDE;
    size_t depth = matrix->depth;
    const int8_t *weights = (const int8_t *)matrix->weights + column * depth;
    vint sums[MOST_BYTE_PIECES * WIDE];
    UNROLL
    for (size_t i = 0; i < height * vectors; i++) sums[i] = splat_int(0);
    for (size_t k = 0; k < depth; k += 2, weights += (size_t)2 * PANEL) {
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            vpairs pairs = pairs_of(
                load_signed_words(weights + v / WIDE * depth * PANEL + v % WIDE * 2 * VECTOR));
            UNROLL
            for (size_t r = 0; r < height; r++)
                sums[r * vectors + v] = add_pair_products(
                    sums[r * vectors + v], (const int16_t *)rows[r].input + k, pairs);
        }
    }
    /* A copy, since taking the address of the sums would keep them out of registers. */
    vint products[MOST_BYTE_PIECES * WIDE];
    UNROLL
    for (size_t i = 0; i < height * vectors; i++) products[i] = sums[i];
    for (size_t r = 0; r < height; r++)
        add_products(matrix, rows + r, column, products + r * vectors, vectors);
}

static void multiply_floats(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,
                            size_t count) {
    for (size_t column = 0, panels; column < matrix->columns; column += panels * PANEL) {
        size_t rest = (matrix->columns - column) / PANEL;
        panels = count > 1 ? 1 : rest <= 3 ? rest : 2;
        if (panels == 3) {
            float_tile(matrix, rows, column, 1, 3);
        } else if (panels == 2) {
            float_tile(matrix, rows, column, 1, 2);
        } else if (count == 1) {
            float_tile(matrix, rows, column, 1, 1);
        } else {
            /* Rows go in threes, and in twos at the end. */
            size_t r = 0;
            for (; count - r == 3 || count - r > 4; r += 3)
                float_tile(matrix, rows + r, column, 3, 1);
            for (; r < count; r += 2) float_tile(matrix, rows + r, column, 2, 1);
        }
    }
}

static void multiply_bytes(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,
                           size_t count) {
    for (size_t column = 0, panels; column < matrix->columns; column += panels * PANEL) {
        panels = count == 1 && matrix->columns - column > PANEL ? 2 : 1;
        if (panels == 2) {
            byte_tile(matrix, rows, column, 1, 2);
            continue;
        }
        size_t r = 0;
        for (; r + 2 <= count; r += 2) byte_tile(matrix, rows + r, column, 2, 1);
        if (r < count) byte_tile(matrix, rows + r, column, 1, 1);
    }
}

void KERNEL(recurrent_multiply)(const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,
                                size_t count) {
    if (matrix->kind == PNN_RECURRENT_FLOAT)
        multiply_floats(matrix, rows, count);
    else
        multiply_bytes(matrix, rows, count);
}

void KERNEL(row_products_floats)(const float *a, const float *b, size_t length, float *sums,
                                 size_t count) {
    for (size_t i = 0; i < count; i++, a += length, b += length) {
        vfloat sum = splat_float(0);
        for (size_t k = 0; k < length; k += VECTOR)
            sum = multiply_add(load_floats_up_to(a + k, length - k),
                               load_floats_up_to(b + k, length - k), sum);
        sums[i] += add_float_lanes(sum);
    }
}

void KERNEL(row_products_words)(const int16_t *a, const int16_t *b, size_t length, uint32_t *sums,
                                size_t count) {
    for (size_t i = 0; i < count; i++, a += length, b += length) {
        vuint lanes = {0};
        size_t k = 0;
        for (; k + VECTOR <= length; k += VECTOR)
            lanes += (vuint)(load_halves(a + k) * load_halves(b + k));
        uint32_t sum = sums[i];
        for (int lane = 0; lane < LANES; lane++) sum += lanes[lane];
        for (; k < length; k++) sum += (uint32_t)(a[k] * b[k]);
        sums[i] = sum;
    }
}
