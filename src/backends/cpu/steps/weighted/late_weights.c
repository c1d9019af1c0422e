#include "backends/cpu/steps/weighted/late_weights.h"

#include <string.h>

const char *pnn_cpu_check_weights(const pnn_node *node) {
    if (!pnn_cpu_check_constant_weights(node)) return NULL;
    const char *reason = pnn_cpu_check_packable(node);
    if (reason) return reason;
    /* Whether the sums of an int16 input fit depends on the weights' values. */
    return pnn_input(node, 0)->type == PNN_INT16
               ? "with an int16 input, the weights and the bias must be constants"
               : NULL;
}

pnn_status pnn_pack_early(const pnn_late_weights *weights, pnn_packer *packer, pnn_error *error) {
    void *packed;
    PNN_TRY(pnn_cpu_begin_packing(weights->node, weights->packing, weights->weight_bytes, packer,
                                  &packed, error));
    weights->fill(weights->kernels, weights->node, weights->packing.form, packed);
    return PNN_OK;
}

static size_t block_bytes(const pnn_late_weights *late) {
    return pnn_add_sizes(pnn_scaling_bytes(late->node, late->packing.places), late->weight_bytes);
}

size_t pnn_late_place(pnn_late_weights *late, size_t scratch_bytes) {
    if (!late->node) return scratch_bytes;
    late->offset = pnn_add_sizes(scratch_bytes, PNN_ALIGNMENT - 1) / PNN_ALIGNMENT * PNN_ALIGNMENT;
    return pnn_add_sizes(late->offset, block_bytes(late));
}

/* The filler sees the same node, with this run's values as its constants. */
static void fill(const pnn_late_weights *late, void *const *slots, void *packed) {
    pnn_node copy = *late->node;
    pnn_tensor constants[2];
    pnn_tensor *inputs[4] = {copy.inputs[0]};
    for (size_t i = 0; i < PNN_COUNT(constants) && copy.inputs[1 + i]; i++) {
        constants[i] = *copy.inputs[1 + i];
        constants[i].data = slots[i];
        inputs[1 + i] = &constants[i];
    }
    copy.inputs = inputs;
    late->fill(late->kernels, &copy, late->packing.form, packed);
}

const void *pnn_late_pack(const pnn_late_weights *late, const pnn_task *task, size_t slot,
                          pnn_requantization *requantization) {
    const pnn_packing *packing = &late->packing;
    char *scaling = (char *)task->scratch + late->offset;
    char *packed = scaling + pnn_scaling_bytes(late->node, packing->places);
    if (!task->resumed) {
        memset(scaling, 0, block_bytes(late));
        pnn_scaling_fill(late->node, task->slots[slot + 1], packing->channels, packing->places,
                         scaling);
        fill(late, task->slots + slot, packed);
    }
    *requantization = pnn_scaling_open(late->node, packing->places, scaling);
    return packed;
}
