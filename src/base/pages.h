/* Taking page faults early, so that a real-time run has none left to take. */
#ifndef PNN_BASE_PAGES_H
#define PNN_BASE_PAGES_H

#include <stddef.h>

/* Writes junk to every page. */
void pnn_touch_memory(void *memory, size_t bytes);

/* Touches the code and constants of this library and of the C and maths libraries, and as much of
 * the calling thread's stack as a run uses. */
void pnn_touch_code_and_stack(void);

#endif
