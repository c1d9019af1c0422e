/* What the files of the reductions share. */
#ifndef PNN_FORMATS_ONNX_LOWER_REDUCTION_H
#define PNN_FORMATS_ONNX_LOWER_REDUCTION_H

#include "formats/onnx/lower.h"

pnn_onnx_lowering pnn_onnx_einsum, pnn_onnx_likelihood_loss, pnn_onnx_cross_entropy_loss;

#endif
