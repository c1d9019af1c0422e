/* The layers that transformers add to products and elementwise operators. */
#ifndef PNN_OPS_TRANSFORMER_LIST_H
#define PNN_OPS_TRANSFORMER_LIST_H

#define PNN_TRANSFORMER_OPS(X)                                                                     \
    X(attention) X(layer_normalize) X(linear_attention) X(routed_multiply)

#endif
