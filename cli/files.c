#include "files.h"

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

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}
