/* The lowerings that movement.c lists and the files beside it define. */
#ifndef PNN_FORMATS_ONNX_LOWER_MOVEMENT_H
#define PNN_FORMATS_ONNX_LOWER_MOVEMENT_H

#include "formats/onnx/lower.h"

/* The rank as an int64 vector of one element, which is a constant unless the rank is open. */
pnn_onnx_value pnn_onnx_rank_vector(const pnn_onnx_node *node, pnn_onnx_value value);

/* movement_constants.c */
pnn_onnx_lowering pnn_onnx_constant_node, pnn_onnx_constant_of_shape, pnn_onnx_eye_like,
    pnn_onnx_one_hot, pnn_onnx_range, pnn_onnx_trilu;

/* The int64 vector from 0 up to the one element of `limit`. */
pnn_onnx_value pnn_onnx_count_to(const pnn_onnx_node *node, pnn_onnx_value limit);

/* movement_indexes.c */
pnn_onnx_lowering pnn_onnx_gather, pnn_onnx_gather_nd, pnn_onnx_scatter, pnn_onnx_tensor_scatter;

/* movement_pads.c */
pnn_onnx_lowering pnn_onnx_center_crop_pad, pnn_onnx_pad;

#endif
