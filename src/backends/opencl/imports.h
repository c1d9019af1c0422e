/* Using the caller's buffers in place. What the driver declines is copied by the runtime. */
#ifndef PNN_OPENCL_IMPORTS_H
#define PNN_OPENCL_IMPORTS_H

#include "blocks.h"

/* The memory space's `import` and `sync`. */
void *import_buffer(void *opened, const pnn_buffer_info *buffer);
PNN_CHECKED pnn_status sync_import(void *opened, void *memory, size_t offset, size_t bytes,
                                   bool to_device, pnn_error *error);

/* Calls `work`, which enqueues kernels, while the device alone has the imports. They must be
 * distinct and in the order of their addresses. The queue is idle when this returns, even after a
 * failure, since the caller's memory may go. */
PNN_CHECKED pnn_status with_imports(const stream *on, block *const *imports, size_t count,
                                    cl_int (*work)(void *argument), void *argument,
                                    pnn_error *error);

#endif
