/* The geometry of the convolutions. */
#ifndef PNN_OPS_WEIGHTED_CONVOLUTION_H
#define PNN_OPS_WEIGHTED_CONVOLUTION_H

#include "ops/window.h"

/* The groups that the channels fall into, from the attribute "groups" or "multiplier", or else from
 * the shapes. A depthwise convolution has one for each input channel. The result is 0 if neither
 * says, or if they do not divide the output channels. Any shapes may be given. */
int64_t pnn_convolution_groups(const pnn_node *node);

/* Of a transposed convolution that its shape rule has accepted. Here it is input `i` that adds to
 * the outputs at i * stride + k * dilation - before. Those that do not exist are dropped, and an
 * output may have nothing but its bias. */
pnn_window pnn_transposed_window(const pnn_node *node);

#endif
