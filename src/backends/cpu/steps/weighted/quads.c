#include "backends/cpu/steps/weighted/quads.h"

#include <string.h>

/* Spills that take over this part of the panels' size cost more time than quads save. */
#define MOST_SPILLED 0.3

static pnn_weight_form choose_quads(const pnn_kernels *kernels, const pnn_node *node,
                                    pnn_weight_form form) {
    if (!kernels->quads || pnn_node_arithmetic(node) != PNN_ARITHMETIC_8_BIT ||
        !pnn_is_8_bit(pnn_input(node, 1)->type))
        return form;
    return pnn_smallest_form(node) == PNN_BYTE_WEIGHTS ? PNN_QUAD_WEIGHTS : PNN_OFFSET_QUAD_WEIGHTS;
}

pnn_weight_form pnn_prefer_quads(const pnn_kernels *kernels, const pnn_node *node,
                                 pnn_weight_form form) {
    return kernels->quads && kernels->quads->measure_spills ? form
                                                            : choose_quads(kernels, node, form);
}

static pnn_weight_rows rows_of(const pnn_panels *panels, const pnn_node *node) {
    return (pnn_weight_rows){pnn_tensor_constant(pnn_node_input(node, 1)), panels->channels,
                             panels->runs * panels->run_length,
                             pnn_input(node, 1)->type == PNN_UINT8 ? 0x80 : 0};
}

size_t pnn_prefer_spilling_quads(pnn_panels *panels, const pnn_node *node) {
    const pnn_quad_kernels *quads = panels->kernels->quads;
    pnn_weight_form form = choose_quads(panels->kernels, node, panels->form);
    if (!pnn_is_quad_form(form) || !quads->measure_spills) return 0;
    pnn_weight_rows rows = rows_of(panels, node);
    size_t bytes = quads->measure_spills(&rows);
    if (bytes > UINT32_MAX || (double)bytes > MOST_SPILLED * (double)pnn_panels_bytes(panels))
        return 0;
    panels->form = form;
    return bytes;
}

void pnn_quads_pack_rows(const pnn_panels *panels, const pnn_node *node, void *packed) {
    pnn_weight_rows rows = rows_of(panels, node);
    panels->kernels->quads->pack(&rows, panels->run_length, panels->form, packed);
    size_t lanes = panels->kernels->lanes;
    uint32_t input_zero = (uint32_t)pnn_quad_input_of(panels->kernels, node).zero_point;
    for (size_t c = 0; c < rows.channels; c++) {
        size_t lane = c % (2 * lanes), first = c - lane;
        uint32_t *head =
            (uint32_t *)((char *)packed + first * pnn_channel_bytes(panels->form, rows.depth)) +
            lane;
        uint32_t zero_point = (uint32_t)(pnn_zero_point(pnn_input(node, 1), c) - rows.flip);
        if (panels->form == PNN_OFFSET_QUAD_WEIGHTS) {
            *head = zero_point;
            head += rows.channels - first > lanes ? 2 * lanes : lanes;
        }
        *head = ((uint32_t)rows.depth * zero_point - *head) * input_zero;
    }
}

pnn_quad_input pnn_quad_input_of(const pnn_kernels *kernels, const pnn_node *node) {
    const pnn_tensor_info *info = pnn_input(node, 0);
    bool is_signed = info->type == PNN_INT8;
    if (is_signed == kernels->quads->are_signed)
        return (pnn_quad_input){false, pnn_zero_point(info, 0)};
    return (pnn_quad_input){true, pnn_zero_point(info, 0) + (is_signed ? 128 : -128)};
}

/* One channel's weights on their way to its lane, where they are int8. */
typedef struct lane_writer {
    uint8_t *run;
    size_t quad_step;
    uint8_t flip;
} lane_writer;

static uint8_t *place_of(const lane_writer *to, size_t k) {
    return to->run + k / 4 * to->quad_step + k % 4;
}

/* Returns the sum of the weights, with 128 added to each. */
static uint32_t copy_weights(lane_writer to, const uint8_t *from, size_t step, size_t k,
                             size_t end) {
    uint32_t sum = 0;
    for (; step == 1 && k % 4 == 0 && end - k >= 4; k += 4, from += 4) {
        uint32_t quad;
        memcpy(&quad, from, sizeof quad);
        quad ^= to.flip * 0x01010101U;
        memcpy(place_of(&to, k), &quad, sizeof quad);
        quad ^= 0x80808080;
        sum += ((quad & 0x00ff00ff) + (quad >> 8 & 0x00ff00ff)) * 0x10001 >> 16;
    }
    for (size_t i = 0; k < end; k++, i += step) {
        *place_of(&to, k) = from[i] ^ to.flip;
        sum += from[i] ^ to.flip ^ 0x80U;
    }
    return sum;
}

void pnn_quads_pack(const pnn_panels *panels, const pnn_node *node, pnn_stretch stretch,
                    size_t lane, size_t width, void *panel) {
    const pnn_tensor_info *info = pnn_input(node, 1);
    const uint8_t *weights = pnn_tensor_constant(pnn_node_input(node, 1));
    uint8_t flip = info->type == PNN_UINT8 ? 0x80 : 0;
    int32_t zero_point = pnn_zero_point(info, stretch.channel) - flip;
    uint32_t *start = (uint32_t *)panel + (pnn_quad_heads(panels->form) - 1) * width + lane;
    if (panels->form == PNN_OFFSET_QUAD_WEIGHTS) ((int32_t *)panel)[lane] = zero_point;

    size_t quads = pnn_divide_up(panels->run_length, 4);
    lane_writer to = {(uint8_t *)(start + (1 + stretch.run * quads) * width), 4 * width, flip};
    size_t end = stretch.first + stretch.count;
    uint32_t sum =
        copy_weights(to, weights + stretch.weights.first, stretch.weights.step, stretch.first, end);
    uint32_t centred_sum = sum - (uint32_t)stretch.count * (uint32_t)(128 + zero_point);
    *start -= centred_sum * (uint32_t)pnn_quad_input_of(panels->kernels, node).zero_point;
    for (size_t k = end; end == panels->run_length && k % 4; k++)
        *place_of(&to, k) = (uint8_t)zero_point;
}
