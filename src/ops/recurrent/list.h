/* Recurrent layers. Their state is passed in and out. */
#ifndef PNN_OPS_RECURRENT_LIST_H
#define PNN_OPS_RECURRENT_LIST_H

/* clang-format off */
#define PNN_RECURRENT_OPS(X)                                                                       \
    X(gru)                                                                                         \
    X(lstm)                                                                                        \
    X(quantized_lstm_cell)                                                                         \
    X(rnn)                                                                                         \
    X(svdf)
/* clang-format on */

#endif
