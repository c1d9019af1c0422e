#ifndef PINNACE_CLI_FILES_H
#define PINNACE_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct file_contents {
    const char *path; /* Borrowed. */
    char *bytes;      /* Followed by a NUL. The caller frees it. */
    size_t length;
} file_contents;

/* Reads a whole file or pipe. On failure there is nothing to free. */
bool read_file(const char *path, file_contents *file);

/* Makes a folder and its parents, unless they exist. */
bool make_folder(const char *path);

/* Whether the path ends in `extension`, such as ".npy", in either case. */
bool has_extension(const char *path, const char *extension);

#endif
