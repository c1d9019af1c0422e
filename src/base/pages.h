/* Taking page faults early, so that a real-time run has none left to take. */
#ifndef PNN_BASE_PAGES_H
#define PNN_BASE_PAGES_H

#include "base/error.h"

/* Writes junk to every page. */
void pnn_touch_memory(void *memory, size_t bytes);

/* Touches the code and constants of this library and of the C and maths libraries, and as much of
 * the calling thread's stack as a run uses. */
void pnn_touch_code_and_stack(void);

PNN_CHECKED pnn_status pnn_lock_pages(const void *memory, size_t bytes, pnn_error *error);

/* Leaves alone the pages at the ends, which a neighbour may also have locked. */
void pnn_unlock_pages(const void *memory, size_t bytes);

#endif
