/* The two readers' headers cannot be in one file, since their schemas share names. */
#ifndef SCRIPTS_ONNX_ORIGINS_H
#define SCRIPTS_ONNX_ORIGINS_H

#include <stddef.h>

/* The name of one of the ONNX reader's operators, or NULL past the last. */
const char *onnx_origin(size_t index);

#endif
