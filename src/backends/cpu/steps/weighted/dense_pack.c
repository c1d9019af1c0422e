#include "backends/cpu/steps/weighted/dense.h"
#include "backends/cpu/steps/weighted/quads.h"
#include "ops/weighted/convolution.h"

/* With one input channel, a depthwise convolution is an ordinary one whose filter is transposed. */
static bool is_transposed(const pnn_node *node) {
    return node->op == &pnn_op_depthwise_convolution;
}

static size_t groups_of(const pnn_node *node) {
    return node->op == &pnn_op_fully_connected ? 1 : (size_t)pnn_convolution_groups(node);
}

bool pnn_cpu_is_dense(const pnn_node *node) {
    return node->op == &pnn_op_convolution || node->op == &pnn_op_fully_connected ||
           (is_transposed(node) && groups_of(node) == 1);
}

bool pnn_dense_takes_epilogue(const pnn_node *node) {
    return pnn_cpu_is_dense(node) && pnn_has_float_weights(node) && pnn_node_packed(node) &&
           groups_of(node) == 1;
}

bool pnn_dense_reads_planes(const pnn_node *node) {
    return pnn_cpu_is_dense(node) && node->op->flags & PNN_OP_WINDOWED && pnn_node_packed(node) &&
           !pnn_cpu_packing(node)->winograd_size &&
           pnn_node_arithmetic(node) != PNN_ARITHMETIC_DYNAMIC;
}

pnn_dense_layout pnn_dense_layout_of(const pnn_kernels *kernels, const pnn_node *node,
                                     pnn_weight_form form) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    pnn_dense_layout layout = {
        {kernels, pnn_has_float_weights(node), form, (size_t)dims[0], 1, (size_t)dims[1]},
        groups_of(node),
        1};
    if (node->op == &pnn_op_fully_connected) return layout;
    size_t inputs = is_transposed(node) ? 1 : (size_t)dims[3];
    bool is_broken = pnn_node_integers(node, "dilations")[1] > 1 || layout.groups > 1;
    layout.runs_in_row = is_broken ? (size_t)dims[2] : 1;
    layout.panels.channels = (size_t)dims[is_transposed(node) ? 3 : 0] / layout.groups;
    layout.panels.runs = (size_t)dims[1] * layout.runs_in_row;
    layout.panels.run_length = is_broken ? inputs : (size_t)dims[2] * inputs;
    return layout;
}

/* Whether each channel's weights are a row that the packing kernels can take. */
static bool packs_by_vectors(const pnn_node *node, const pnn_panels *panels) {
    const pnn_tensor_info *info = pnn_input(node, 1);
    if (is_transposed(node) || pnn_is_quad_form(panels->form)) return false;
    if (panels->is_float) return true;
    for (size_t i = 1; i < info->quantization.count; i++)
        if (pnn_zero_point(info, i) != pnn_zero_point(info, 0)) return false;
    return pnn_is_8_bit(info->type) && (panels->run_length % 2 == 0 ||
                                        (panels->runs == 1 && panels->form != PNN_OFFSET_WEIGHTS));
}

void pnn_dense_fill(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form,
                    void *packed) {
    pnn_dense_layout layout = pnn_dense_layout_of(kernels, node, form);
    const pnn_panels *panels = &layout.panels;
    size_t group_bytes = pnn_panels_bytes(panels);
    if (packs_by_vectors(node, panels)) {
        for (size_t group = 0; group < layout.groups; group++)
            pnn_panels_pack_rows(panels, node, group * panels->channels,
                                 (char *)packed + group * group_bytes);
        return;
    }
    size_t channels = layout.groups * panels->channels;
    size_t length = panels->run_length;
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t run = 0; run < panels->runs; run++) {
            pnn_line weights = is_transposed(node)
                                   ? (pnn_line){run * length * channels + channel, channels}
                                   : (pnn_line){(channel * panels->runs + run) * length, 1};
            pnn_panels_pack(
                panels, node,
                (pnn_stretch){channel, weights, length, channel % panels->channels, run, 0},
                (char *)packed + channel / panels->channels * group_bytes);
        }
}

pnn_status pnn_dense_pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                          pnn_error *error) {
    if (pnn_cpu_check_constant_weights(node)) return PNN_OK;
    size_t winograd_size = pnn_winograd_size(node);
    if (winograd_size) return pnn_winograd_pack(kernels, node, winograd_size, packer, error);
    pnn_weight_form form = pnn_prefer_quads(kernels, node, pnn_choose_form(node));
    pnn_dense_layout layout = pnn_dense_layout_of(kernels, node, form);
    pnn_panels *panels = &layout.panels;
    bool is_rows = layout.groups == 1 && !is_transposed(node) && panels->run_length % 4 == 0;
    /* Winograd's method saves more than those quads do. */
    bool may_spill = is_rows && !pnn_winograd_may_suit_bytes(kernels, node);
    size_t spill_bytes = may_spill ? pnn_prefer_spilling_quads(panels, node) : 0;
    size_t channels = layout.groups * panels->channels;
    void *packed;
    PNN_TRY(pnn_cpu_begin_packing(
        node, (pnn_packing){.channels = channels, .places = channels, .form = panels->form},
        pnn_add_sizes(pnn_multiply_sizes(layout.groups, pnn_panels_bytes(panels)), spill_bytes),
        packer, &packed, error));
    if (is_rows && pnn_is_quad_form(panels->form))
        pnn_quads_pack_rows(panels, node, packed);
    else
        pnn_dense_fill(kernels, node, form, packed);
    return PNN_OK;
}
