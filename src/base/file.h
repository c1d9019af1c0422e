#ifndef PNN_BASE_FILE_H
#define PNN_BASE_FILE_H

#include <stdio.h>

#include "base/error.h"

/* Maps a whole regular file, read-only. An empty one gives NULL and 0. */
PNN_CHECKED pnn_status pnn_map_file(const char *path, const void **data, size_t *length,
                                    pnn_error *error);

/* Reads a whole open file into memory that pnn_unmap_file frees. Messages call it `name`. */
PNN_CHECKED pnn_status pnn_read_file(int file, const char *name, const void **data, size_t *length,
                                     pnn_error *error);
void pnn_unmap_file(const void *data, size_t length);

/* Makes a folder, and those above it, unless it is there. */
PNN_CHECKED pnn_status pnn_make_folder(const char *path, pnn_error *error);

/* The functions that take this fail if any of its writes does. They raise no SIGXFSZ or SIGPIPE. */
typedef struct pnn_contents {
    void (*write)(const void *source, FILE *file);
    const void *source;
} pnn_contents;

PNN_CHECKED pnn_status pnn_write_file(const char *path, pnn_contents contents, pnn_error *error);

/* Empties an open file, and writes it anew. */
PNN_CHECKED pnn_status pnn_rewrite_file(int descriptor, const char *name, pnn_contents contents,
                                        pnn_error *error);

/* Writes `path`.draft and renames it, so a reader sees all of the file or none. A draft that a dead
 * writer left is taken over. PNN_BUSY if a live one has it. */
PNN_CHECKED pnn_status pnn_replace_file(const char *path, pnn_contents contents, pnn_error *error);

/* The duplicate is closed on exec, and is -1 on failure. */
PNN_CHECKED pnn_status pnn_duplicate(int descriptor, int *duplicate, pnn_error *error);

#endif
