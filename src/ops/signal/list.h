/* Fourier transforms, complex numbers and random numbers. */
#ifndef PNN_OPS_SIGNAL_LIST_H
#define PNN_OPS_SIGNAL_LIST_H

/* clang-format off */
#define PNN_SIGNAL_OPS(X)
/* clang-format on */

#endif
