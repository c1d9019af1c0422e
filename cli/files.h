#ifndef PINNACE_CLI_FILES_H
#define PINNACE_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct file_contents {
    const char *path; /* Borrowed. */
    char *bytes;      /* Followed by a NUL. The caller frees it. */
    size_t length;
} file_contents;

/* Reads a whole file or pipe. On failure there is nothing to free. */
bool read_file(const char *path, file_contents *file);

/* Makes a folder and its parents, unless they exist. */
bool make_folder(const char *path);

/* Closes a file, and fails if any write to it did. */
bool close_written(FILE *file, const char *path);

/* Whether the path ends, in either case, in one of `extensions`, such as {".npy", NULL}. */
bool has_extension(const char *path, const char *const *extensions);

/* For the caller to free. */
char *join_path(const char *folder, const char *name);

bool is_folder(const char *path);

/* Zeroed, it is empty. It owns its paths. */
typedef struct path_list {
    size_t count;
    char **items;
} path_list;

void path_list_add(path_list *self, char *path);
void path_list_free(path_list *self);

/* The paths, from the folder, of all that lies in it and below it, with numbers in order. Hidden
 * files, pipes, devices and links to folders are left out. On failure there is nothing to free. */
bool list_files(const char *folder, path_list *names);

#endif
