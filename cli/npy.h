/* Reads NumPy's array files. */
#ifndef PINNACE_CLI_NPY_H
#define PINNACE_CLI_NPY_H

#include "files.h"
#include "tensor.h"

/* Whether the file's first bytes or its name say that it is one. */
bool is_npy(const file_contents *file);

/* Allocates and fills `input`, whose type and declared shape the array must have, and which
 * messages call a `noun`. Reads versions 1 to 3, in either byte order, and in C or Fortran order.
 */
bool npy_read(const file_contents *file, const char *noun, tensor *input);

#endif
