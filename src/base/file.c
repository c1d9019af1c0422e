#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static pnn_status fail(pnn_error *error, const char *action, const char *path) {
    return pnn_fail_system(error, errno, action, path);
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

pnn_status pnn_read_file(int file, const char *name, const void **data, size_t *length,
                         pnn_error *error) {
    *data = NULL;
    *length = 0;
    struct stat facts;
    if (fstat(file, &facts) != 0) return fail(error, "cannot examine", name);
    if (facts.st_size == 0) return PNN_OK;
    size_t size = (size_t)facts.st_size;
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) return fail(error, "cannot make room for", name);
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, copy + done, size - done, (off_t)done);
        if (count <= 0) {
            pnn_status status = pnn_fail_system(error, count ? errno : EIO, "cannot read", name);
            munmap(copy, size);
            return status;
        }
        done += (size_t)count;
    }
    *data = copy;
    *length = size;
    return PNN_OK;
}

void pnn_unmap_file(const void *data, size_t length) {
    if (data) munmap((void *)data, length);
}

pnn_status pnn_make_folder(const char *path, pnn_error *error) {
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof partial)
        return pnn_fail_system(error, length ? ENAMETOOLONG : ENOENT, "cannot make the folder",
                               path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/') continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return fail(error, "cannot make the folder", partial);
    }
    return PNN_OK;
}

/* Closes the file too. Passing `ulimit -f`, or writing to a pipe that has no reader, sends this
 * thread a signal that kills by default. So those are held back, and any that is new is dropped. */
static pnn_status write_stream(FILE *file, const char *name, pnn_contents contents,
                               pnn_error *error) {
    static const int deadly[] = {SIGXFSZ, SIGPIPE};
    sigset_t held, before, pending;
    sigemptyset(&held);
    sigpending(&pending);
    for (size_t i = 0; i < sizeof deadly / sizeof *deadly; i++)
        if (!sigismember(&pending, deadly[i])) sigaddset(&held, deadly[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    contents.write(contents.source, file);
    bool failed = ferror(file);
    pnn_status status = fclose(file) != 0 || failed ? fail(error, "cannot write", name) : PNN_OK;
    while (status != PNN_OK && sigtimedwait(&held, NULL, &(struct timespec){0}) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

pnn_status pnn_write_file(const char *path, pnn_contents contents, pnn_error *error) {
    FILE *file = fopen(path, "we");
    return file ? write_stream(file, path, contents, error) : fail(error, "cannot create", path);
}

pnn_status pnn_rewrite_file(int descriptor, const char *name, pnn_contents contents,
                            pnn_error *error) {
    if (ftruncate(descriptor, 0) != 0 || lseek(descriptor, 0, SEEK_SET) != 0)
        return fail(error, "cannot empty", name);
    int own;
    PNN_TRY(pnn_duplicate(descriptor, &own, error));
    FILE *file = fdopen(own, "w");
    if (!file) {
        pnn_status status = fail(error, "cannot write", name);
        close(own);
        return status;
    }
    return write_stream(file, name, contents, error);
}

/* Between its opening and its locking, another writer may have finished the draft and renamed it.
 */
static pnn_status lock_draft(int descriptor, const char *draft, pnn_error *error) {
    struct stat held, named;
    bool is_locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno != EWOULDBLOCK) return fail(error, "cannot lock", draft);
    if (is_locked && fstat(descriptor, &held) == 0 && stat(draft, &named) == 0 &&
        held.st_ino == named.st_ino)
        return PNN_OK;
    return pnn_fail(error, PNN_BUSY, "another writer has %s", draft);
}

pnn_status pnn_replace_file(const char *path, pnn_contents contents, pnn_error *error) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.draft", path) >= (int)sizeof draft)
        return pnn_fail_system(error, ENAMETOOLONG, "cannot create", path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (descriptor < 0) return fail(error, "cannot create", draft);
    pnn_status status = lock_draft(descriptor, draft, error);
    if (status == PNN_OK) {
        status = pnn_rewrite_file(descriptor, draft, contents, error);
        if (status == PNN_OK && rename(draft, path) != 0)
            status = fail(error, "cannot replace", path);
        if (status != PNN_OK) unlink(draft);
    }
    close(descriptor);
    return status;
}

pnn_status pnn_duplicate(int descriptor, int *duplicate, pnn_error *error) {
    *duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (*duplicate >= 0) return PNN_OK;
    if (errno != EBADF) return fail(error, "cannot duplicate", "a descriptor");
    return pnn_fail(error, PNN_INVALID_ARGUMENT, "descriptor %d is not open", descriptor);
}
