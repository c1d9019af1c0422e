#include "runtime/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sizes.h"

static pnn_status create(const pnn_buffer_options *options, pnn_buffer **buffer, pnn_error *error) {
    pnn_buffer_options chosen;
    PNN_TRY(pnn_read_sized(&chosen, sizeof chosen, options, "pnn_buffer_options", error));
    pnn_environment *environment;
    PNN_TRY(pnn_environment_acquire(chosen.environment, &environment, error));
    *buffer = pnn_allocate(environment, sizeof **buffer);
    if (!*buffer) {
        pnn_environment_release(environment);
        return pnn_out_of_memory(error);
    }
    **buffer = (pnn_buffer){.environment = environment,
                            .info = {.read_only = chosen.read_only, .descriptor = -1},
                            .released = chosen.released,
                            .user = chosen.user,
                            .imports_lock = PTHREAD_MUTEX_INITIALIZER};
    return PNN_OK;
}

pnn_status pnn_buffer_import_memory(void *data, size_t length, const pnn_buffer_options *options,
                                    pnn_buffer **buffer, pnn_error *error) {
    if (buffer) *buffer = NULL;
    if (!buffer || !data)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`data` or `buffer` is NULL");
    if (length > UINTPTR_MAX - (uintptr_t)data)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the length passes the end of memory");
    PNN_TRY(create(options, buffer, error));
    (*buffer)->info.data = data;
    (*buffer)->info.length = length;
    return PNN_OK;
}

static pnn_status fail(pnn_error *error, const char *action) {
    return pnn_fail_system(error, errno, action, "the buffer's descriptor");
}

static pnn_status examine(pnn_buffer *buffer, uint64_t *file_bytes, pnn_error *error) {
    int descriptor = buffer->info.descriptor;
    struct stat facts;
    struct statfs system;
    if (fstat(descriptor, &facts) != 0 || fstatfs(descriptor, &system) != 0)
        return fail(error, "cannot examine");
    buffer->file_system = facts.st_dev;
    buffer->file = facts.st_ino;
    buffer->info.is_dma_buf = system.f_type == DMA_BUF_MAGIC;
    buffer->page_bytes =
        (size_t)(system.f_type == HUGETLBFS_MAGIC ? system.f_bsize : sysconf(_SC_PAGESIZE));
    buffer->is_on_disk = !buffer->info.is_dma_buf && system.f_type != TMPFS_MAGIC &&
                         system.f_type != HUGETLBFS_MAGIC;
    if (!buffer->info.is_dma_buf && !S_ISREG(facts.st_mode))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "the descriptor is not a memfd, a regular file or a dma-buf");
    /* Seeking is how a dma-buf tells its size. A file's position is the caller's too, so it stays.
     */
    off_t size = buffer->info.is_dma_buf ? lseek(descriptor, 0, SEEK_END) : facts.st_size;
    if (size < 0) return fail(error, "cannot measure");
    *file_bytes = (uint64_t)size;

    int seals = fcntl(descriptor, F_GET_SEALS);
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ||
        (seals > 0 && seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)))
        buffer->info.read_only = true;
    return PNN_OK;
}

static pnn_status map(pnn_buffer *buffer, int descriptor, uint64_t offset, size_t length,
                      pnn_error *error) {
    pnn_buffer_info *info = &buffer->info;
    PNN_TRY(pnn_duplicate(descriptor, &info->descriptor, error));
    uint64_t file_bytes;
    PNN_TRY(examine(buffer, &file_bytes, error));
    if (offset >= file_bytes || length > file_bytes - offset)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "%zu bytes from %" PRIu64 " pass the end of the file, which has %" PRIu64,
                        length, offset, file_bytes);
    info->offset = offset;
    info->length = length ? length : file_bytes - offset;

    size_t skipped = offset % buffer->page_bytes;
    int protection = PROT_READ | (info->read_only ? 0 : PROT_WRITE);
    /* Populated, so that runs take no page faults in it. */
    char *mapping = mmap(NULL, skipped + info->length, protection, MAP_SHARED | MAP_POPULATE,
                         info->descriptor, (off_t)(offset - skipped));
    /* Before Linux 6.7, a memfd that is sealed against writing refuses even a read-only shared
     * mapping. Its contents cannot change, so a private one is the same. */
    if (mapping == MAP_FAILED && errno == EPERM && info->read_only)
        mapping = mmap(NULL, skipped + info->length, protection, MAP_PRIVATE | MAP_POPULATE,
                       info->descriptor, (off_t)(offset - skipped));
    if (mapping == MAP_FAILED) return fail(error, "cannot map");
    buffer->mapping = mapping;
    buffer->mapping_bytes = pnn_round_up(skipped + info->length, buffer->page_bytes);
    info->data = mapping + skipped;
    return PNN_OK;
}

pnn_status pnn_buffer_import_descriptor(int descriptor, uint64_t offset, size_t length,
                                        const pnn_buffer_options *options, pnn_buffer **buffer,
                                        pnn_error *error) {
    if (!buffer) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`buffer` is NULL");
    *buffer = NULL;
    PNN_TRY(create(options, buffer, error));
    pnn_status status = map(*buffer, descriptor, offset, length, error);
    if (status == PNN_OK) return PNN_OK;
    (*buffer)->released = NULL;
    pnn_buffer_release(*buffer);
    *buffer = NULL;
    return status;
}

void pnn_buffer_release(pnn_buffer *buffer) {
    if (!buffer || !pnn_drop(&buffer->references)) return;
    pnn_environment *environment = buffer->environment;
    for (pnn_import *import = buffer->imports, *next; import; import = next) {
        next = import->next;
        if (import->memory) import->device->memory.unimport(import->device->handle, import->memory);
        pnn_environment_release(import->environment);
        pnn_free(environment, import, sizeof *import);
    }
    if (buffer->mapping) munmap(buffer->mapping, buffer->mapping_bytes);
    if (buffer->info.descriptor >= 0) close(buffer->info.descriptor);
    void (*released)(void *user) = buffer->released;
    void *user = buffer->user;
    pnn_free(environment, buffer, sizeof *buffer);
    pnn_environment_release(environment);
    if (released) released(user);
}

const pnn_buffer_info *pnn_buffer_describe(const pnn_buffer *buffer) {
    return buffer ? &buffer->info : NULL;
}

static const pnn_import *find_offer(const pnn_buffer *buffer, const pnn_device *device) {
    const pnn_import *import = buffer->imports;
    while (import && import->device != device) import = import->next;
    return import;
}

const pnn_import *pnn_buffer_find_import(const pnn_buffer *buffer, const pnn_device *device) {
    const pnn_import *import = buffer ? find_offer(buffer, device) : NULL;
    return import && import->memory ? import : NULL;
}

static pnn_status add_import(pnn_buffer *buffer, pnn_environment *environment,
                             const pnn_device *device, pnn_error *error) {
    pnn_import *import = pnn_allocate(buffer->environment, sizeof *import);
    if (!import) return pnn_out_of_memory(error);
    pnn_retain(&environment->references);
    *import = (pnn_import){buffer->imports, device, environment,
                           device->memory.import(device->handle, &buffer->info),
                           atomic_fetch_add(&environment->imports, 1) + 1};
    buffer->imports = import;
    return PNN_OK;
}

pnn_status pnn_buffer_import(pnn_buffer *buffer, pnn_environment *environment,
                             const pnn_device *device, pnn_error *error) {
    if (!device->memory.import || find_offer(buffer, device)) return PNN_OK;
    pthread_mutex_lock(&buffer->imports_lock);
    pnn_status status =
        find_offer(buffer, device) ? PNN_OK : add_import(buffer, environment, device, error);
    pthread_mutex_unlock(&buffer->imports_lock);
    return status;
}

bool pnn_buffers_overlap(const pnn_buffer *a, size_t a_offset, size_t a_bytes, const pnn_buffer *b,
                         size_t b_offset, size_t b_bytes) {
    if (!pnn_same_file(a, b)) return false;
    uint64_t first = a->info.offset + a_offset;
    uint64_t second = b->info.offset + b_offset;
    return first < second + b_bytes && second < first + a_bytes;
}
