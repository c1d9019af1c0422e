#ifndef PNN_BASE_FILE_H
#define PNN_BASE_FILE_H

#include "base/error.h"

/* Maps a whole regular file, read-only. An empty one gives NULL and 0. */
PNN_CHECKED pnn_status pnn_map_file(const char *path, const void **data, size_t *length,
                                    pnn_error *error);
void pnn_unmap_file(const void *data, size_t length);

#endif
