#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"

/* Returns 0 or an errno value. */
static int read_to_end(int descriptor, file_contents *file) {
    size_t capacity = 0;
    for (;;) {
        if (file->length == capacity) {
            capacity = capacity ? 2 * capacity : 65536;
            char *larger = realloc(file->bytes, capacity);
            if (!larger) return ENOMEM;
            file->bytes = larger;
        }
        ssize_t count = read(descriptor, file->bytes + file->length, capacity - file->length);
        if (count < 0) return errno;
        if (count == 0) break;
        file->length += (size_t)count;
    }
    file->bytes[file->length] = '\0';
    return 0;
}

bool read_file(const char *path, file_contents *file) {
    *file = (file_contents){.path = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail("%s: %s", path, strerror(errno));
    int problem = read_to_end(descriptor, file);
    close(descriptor);
    if (!problem) return true;
    free(file->bytes);
    *file = (file_contents){.path = path};
    return fail("%s: %s", path, strerror(problem));
}

bool make_folder(const char *path) {
    char *partial = format("%s/", path);
    bool made = true;
    for (char *slash = strchr(partial + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) && errno != EEXIST) {
            made = fail("cannot make the folder %s: %s", partial, strerror(errno));
        }
        *slash = '/';
    }
    free(partial);
    return made;
}

bool close_written(FILE *file, const char *path) {
    bool has_failed = ferror(file);
    return (fclose(file) == 0 && !has_failed) || fail("cannot write %s: %s", path, strerror(errno));
}

bool has_extension(const char *path, const char *const *extensions) {
    for (const char *dot = strrchr(path, '.'); dot && *extensions; extensions++) {
        if (strcasecmp(dot, *extensions) == 0) return true;
    }
    return false;
}

char *join_path(const char *folder, const char *name) {
    return format("%s%s%s", folder, !*folder || strchr(folder, '\0')[-1] == '/' ? "" : "/", name);
}

bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

void path_list_add(path_list *self, char *path) {
    if ((self->count & (self->count - 1)) == 0) {
        self->items = must(reallocarray(self->items, 2 * self->count + 1, sizeof *self->items));
    }
    self->items[self->count++] = path;
}

void path_list_free(path_list *self) {
    while (self->count) free(self->items[--self->count]);
    free(self->items);
}

static int is_visible(const struct dirent *item) { return item->d_name[0] != '.'; }

/* What cannot be looked into is listed as a file, so that reading it says why. */
static bool list_below(const char *root, const char *inner, path_list *names) {
    char *folder = join_path(root, inner);
    struct dirent **items = NULL;
    int count = scandir(folder, &items, is_visible, versionsort);
    for (int index = 0; index < count; index++) {
        char *name = join_path(inner, items[index]->d_name), *path = join_path(root, name);
        struct stat own, target;
        bool is_left = lstat(path, &own) == 0 && S_ISDIR(own.st_mode)
                           ? list_below(root, name, names)
                           : stat(path, &target) == 0 && !S_ISREG(target.st_mode);
        if (is_left) {
            free(name);
        } else {
            path_list_add(names, name);
        }
        free(path);
        free(items[index]);
    }
    free(items);
    free(folder);
    return count >= 0;
}

bool list_files(const char *folder, path_list *names) {
    *names = (path_list){0};
    return list_below(folder, "", names) || fail("%s: %s", folder, strerror(errno));
}
