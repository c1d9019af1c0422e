#include "runtime/access.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static bool binds_file(const pnn_request *request, size_t first, size_t end,
                       const pnn_buffer *buffer) {
    for (size_t i = first; i < end; i++)
        if (request->regions[i].buffer && pnn_same_file(request->regions[i].buffer, buffer))
            return true;
    return false;
}

/* A backend that imports the buffer may end the access and start it again, with the same flags,
 * knowing only whether the buffer is read-only. */
static bool may_write(const pnn_request *request, const pnn_buffer *buffer) {
    const pnn_device_list *backends = &request->network->backends;
    for (size_t i = 0; !buffer->info.read_only && i < backends->count; i++)
        if (backends->devices[i]->memory.import) return true;
    const pnn_graph *graph = request->graph;
    return binds_file(request, graph->input_count, pnn_binding_count(graph), buffer);
}

/* A sync covers the whole dma-buf, so its first binding stands for them all: ending a read could
 * discard what an output has left in the caches. Writing is declared as reading too, since a run
 * may write only a part. */
static pnn_status sync_dma_buf(const pnn_request *request, size_t binding, uint64_t edge,
                               pnn_error *error) {
    const pnn_buffer *buffer = request->regions[binding].buffer;
    if (!buffer->info.is_dma_buf || binds_file(request, 0, binding, buffer)) return PNN_OK;
    struct dma_buf_sync sync = {edge |
                                (may_write(request, buffer) ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ)};
    while (ioctl(buffer->info.descriptor, DMA_BUF_IOCTL_SYNC, &sync) != 0)
        if (errno != EINTR && errno != EAGAIN)
            return pnn_fail_system(error, errno, "cannot sync", "the buffer's descriptor");
    return PNN_OK;
}

static pnn_status flush(const pnn_region *region, pnn_error *error) {
    size_t skipped = (uintptr_t)region->data % region->buffer->page_bytes;
    if (msync((char *)region->data - skipped, skipped + region->span, MS_SYNC) == 0) return PNN_OK;
    return pnn_fail_system(error, errno, "cannot flush", "the buffer's descriptor");
}

pnn_status pnn_begin_access(const pnn_request *request, size_t *begun, size_t end,
                            pnn_error *error) {
    for (; *begun < end; ++*begun)
        if (request->regions[*begun].buffer)
            PNN_TRY(pnn_at_binding(sync_dma_buf(request, *begun, DMA_BUF_SYNC_START, error),
                                   request->graph, *begun, error));
    return PNN_OK;
}

pnn_status pnn_end_access(const pnn_request *request, size_t begun, pnn_status status,
                          pnn_error *error) {
    for (size_t i = 0; i < begun; i++) {
        const pnn_region *region = &request->regions[i];
        if (!region->buffer) continue;
        pnn_error *first = status == PNN_OK ? error : NULL;
        pnn_status ended = region->buffer->is_on_disk && i >= request->graph->input_count
                               ? flush(region, first)
                               : sync_dma_buf(request, i, DMA_BUF_SYNC_END, first);
        if (status == PNN_OK) status = pnn_at_binding(ended, request->graph, i, first);
    }
    return status;
}
