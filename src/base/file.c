#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static pnn_status fail(pnn_error *error, const char *action, const char *path) {
    pnn_error_set_system(error, errno, action, path);
    return PNN_SYSTEM_ERROR;
}

static pnn_status map_open_file(int file, const char *path, const void **data, size_t *length,
                                pnn_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0) return fail(error, "cannot examine", path);
    if (!S_ISREG(facts.st_mode))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "%s is %s", path,
                        S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
    if (facts.st_size == 0) return PNN_OK;
    void *mapping = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED) return fail(error, "cannot map", path);
    *data = mapping;
    *length = (size_t)facts.st_size;
    return PNN_OK;
}

pnn_status pnn_map_file(const char *path, const void **data, size_t *length, pnn_error *error) {
    *data = NULL;
    *length = 0;
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return fail(error, "cannot open", path);
    pnn_status status = map_open_file(file, path, data, length, error);
    close(file);
    return status;
}

void pnn_unmap_file(const void *data, size_t length) {
    if (data) munmap((void *)data, length);
}
