/* A cache file is a header, a record for each node of each graph and for each backend, and then the
 * packed blocks, each aligned and there once. It is named for its key, written under another name,
 * and then renamed, so a reader sees all of it or none, and one that has it mapped keeps what it
 * mapped. A caller's descriptor can only be rewritten in place, so that is never mapped. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/sizes.h"
#include "plan/packing.h"
#include "runtime/network.h"

static const char magic[16] = "pinnace cache 2";

static const char descriptor_name[] = "the descriptor's file";

typedef struct file_header {
    char magic[16];
    pnn_digest key;
    uint64_t length;
    uint64_t checksum; /* Of all that follows the header. */
    uint64_t unused[2];
} file_header;

_Static_assert(sizeof(file_header) == PNN_ALIGNMENT, "what follows the header is aligned");

typedef struct node_record {
    uint64_t offset; /* 0 if the node has no block. */
    uint64_t bytes;
    uint64_t absorbed;
} node_record;

static size_t count_records(const pnn_network *network) {
    size_t count = network->backends.count;
    for (size_t i = 0; i < network->program.graph_count; i++)
        count += network->program.graphs[i]->node_count;
    return count;
}

static size_t first_block_offset(const pnn_network *network) {
    return sizeof(file_header) +
           pnn_round_up(count_records(network) * sizeof(node_record), PNN_ALIGNMENT);
}

/* Returns NULL, or what is wrong with the file. */
static const char *check_file(const pnn_network *network, const char *file, size_t length) {
    const file_header *header = (const file_header *)file;
    if (length < first_block_offset(network) || header->length != length)
        return "its length is wrong";
    if (memcmp(header->magic, magic, sizeof magic) != 0 || header->unused[0] || header->unused[1] ||
        memcmp(&header->key, &network->cache.key, sizeof header->key) != 0)
        return "it is for another model or version";
    if (pnn_hash(header + 1, length - sizeof *header) != header->checksum) return "it is damaged";
    const node_record *records = (const node_record *)(header + 1);
    for (size_t i = count_records(network); i-- > 0;)
        if (records[i].offset % PNN_ALIGNMENT || records[i].offset > length ||
            records[i].bytes > length - records[i].offset)
            return "it is damaged";
    return NULL;
}

static void adopt_blocks(pnn_network *network, const char *file) {
    const node_record *record = (const node_record *)(file + sizeof(file_header));
    uint64_t furthest = 0;
    for (size_t g = 0; g < network->program.graph_count; g++)
        for (size_t n = 0; n < network->program.graphs[g]->node_count; n++, record++) {
            pnn_node *node = network->program.graphs[g]->nodes[n];
            node->packed = record->offset ? file + record->offset : NULL;
            node->packed_bytes = record->bytes;
            node->absorbed = record->absorbed;
            if (record->offset <= furthest) continue;
            furthest = record->offset;
            network->weight_bytes += record->bytes;
        }
    for (size_t i = 0; i < network->backends.count; i++, record++) {
        const pnn_device *device = network->backends.devices[i];
        if (record->offset && device->backend.restore)
            device->backend.restore(device->handle, file + record->offset, record->bytes);
    }
}

static pnn_cache_result read_file(pnn_network *network) {
    pnn_cache *cache = &network->cache;
    const char *path = cache->descriptor ? descriptor_name : cache->report.path;
    if (!cache->descriptor && access(path, F_OK) != 0) {
        pnn_log(network->environment, PNN_LOG_INFO, "cache miss: there is no %s", path);
        return PNN_CACHE_ABSENT;
    }
    char text[256];
    const void *file;
    size_t length;
    pnn_error error = {text, sizeof text, 0};
    pnn_status status = cache->descriptor
                            ? pnn_read_file(*cache->descriptor, path, &file, &length, &error)
                            : pnn_map_file(path, &file, &length, &error);
    if (cache->descriptor && status == PNN_OK && length == 0) {
        pnn_log(network->environment, PNN_LOG_INFO, "cache miss: %s is empty", path);
        return PNN_CACHE_ABSENT;
    }
    const char *fault = status == PNN_OK ? check_file(network, file, length) : text;
    if (fault) {
        pnn_log(network->environment, PNN_LOG_WARNING, "cache miss: %s: %s", path, fault);
        pnn_unmap_file(file, length);
        return PNN_CACHE_INVALID;
    }
    cache->mapping = file;
    cache->mapping_bytes = length;
    adopt_blocks(network, file);
    pnn_log(network->environment, PNN_LOG_INFO, "cache hit: %s", path);
    return PNN_CACHE_HIT;
}

static pnn_status name_file(pnn_cache *cache, pnn_arena *arena, pnn_error *error) {
    size_t capacity = strlen(cache->folder) + 64;
    char *path = pnn_arena_array(arena, char, capacity);
    if (!path) return pnn_out_of_memory(error);
    (void)snprintf(path, capacity, "%s/%016" PRIx64 "%016" PRIx64 ".pnncache", cache->folder,
                   cache->key.halves[0], cache->key.halves[1]);
    cache->report.path = path;
    return PNN_OK;
}

pnn_status pnn_cache_load(pnn_network *network, const pnn_model *model,
                          const pnn_network_options *options, pnn_error *error) {
    if (!options->cache_descriptor && (!options->cache_folder || !*options->cache_folder))
        return PNN_OK;
    for (size_t i = 0; i < network->backends.count; i++) {
        const pnn_backend *backend = &network->backends.devices[i]->backend;
        if (!backend->pack || backend->packing_version) continue;
        pnn_log(network->environment, PNN_LOG_WARNING,
                "the cache is unused, because backend '%s' has no packing version", backend->name);
        return PNN_OK;
    }
    pnn_cache *cache = &network->cache;
    cache->folder = options->cache_folder;
    cache->key = pnn_cache_key(model, network, options);
    cache->descriptor = options->cache_descriptor;
    if (!cache->descriptor) PNN_TRY(name_file(cache, &network->arena, error));
    cache->report.result = read_file(network);
    return PNN_OK;
}

typedef struct file_writer {
    FILE *file;
    pnn_hasher checksum;
} file_writer;

static void write_aligned(file_writer *writer, const void *data, size_t bytes) {
    static const char zeros[PNN_ALIGNMENT];
    size_t padding = pnn_round_up(bytes, PNN_ALIGNMENT) - bytes;
    (void)fwrite(data, 1, bytes, writer->file);
    (void)fwrite(zeros, 1, padding, writer->file);
    pnn_hasher_add(&writer->checksum, data, bytes);
    pnn_hasher_add(&writer->checksum, zeros, padding);
}

typedef struct file_layout {
    const pnn_network *network;
    node_record *records;
    pnn_bytes compiled[PNN_MAX_DEVICES];
    uint64_t length;
} file_layout;

/* `offsets` is zeroed, with a place for each block's number. */
static void lay_out(file_layout *layout, uint64_t *offsets) {
    const pnn_network *network = layout->network;
    node_record *record = layout->records;
    layout->length = first_block_offset(network);
    for (size_t g = 0; g < network->program.graph_count; g++)
        for (size_t n = 0; n < network->program.graphs[g]->node_count; n++) {
            const pnn_node *node = network->program.graphs[g]->nodes[n];
            uint64_t *offset = &offsets[node->packed_number];
            if (node->packed && !*offset) {
                *offset = layout->length;
                layout->length += pnn_round_up(node->packed_bytes, PNN_ALIGNMENT);
            }
            *record++ = (node_record){*offset, node->packed_bytes, node->absorbed};
        }
    for (size_t i = 0; i < network->backends.count; i++) {
        pnn_bytes compiled = layout->compiled[i];
        *record++ = (node_record){compiled.data ? layout->length : 0, compiled.bytes, 0};
        layout->length += pnn_round_up(compiled.bytes, PNN_ALIGNMENT);
    }
}

static void write_contents(const void *source, FILE *file) {
    const file_layout *layout = source;
    const pnn_network *network = layout->network;
    file_header header = {.key = network->cache.key, .length = layout->length};
    memcpy(header.magic, magic, sizeof magic);
    file_writer writer = {.file = file};
    pnn_hasher_start(&writer.checksum);
    (void)fwrite(&header, sizeof header, 1, file);
    write_aligned(&writer, layout->records, count_records(network) * sizeof(node_record));
    size_t written = 0;
    for (size_t g = 0; g < network->program.graph_count; g++)
        for (size_t n = 0; n < network->program.graphs[g]->node_count; n++) {
            const pnn_node *node = network->program.graphs[g]->nodes[n];
            if (!node->packed || node->packed_number <= written) continue;
            written++;
            write_aligned(&writer, node->packed, node->packed_bytes);
        }
    for (size_t i = 0; i < network->backends.count; i++)
        if (layout->compiled[i].data)
            write_aligned(&writer, layout->compiled[i].data, layout->compiled[i].bytes);
    header.checksum = pnn_hasher_short_digest(&writer.checksum);
    if (fseek(file, 0, SEEK_SET) == 0) (void)fwrite(&header, sizeof header, 1, file);
}

/* There is no fsync: a file that a crash has left incomplete fails its checksum. */
static pnn_status write_file(const pnn_network *network, pnn_arena *temporary, pnn_error *error) {
    file_layout layout = {.network = network,
                          .records =
                              pnn_arena_array(temporary, node_record, count_records(network))};
    uint64_t *offsets = pnn_arena_array(temporary, uint64_t, count_records(network) + 1);
    if (!layout.records || !offsets) return pnn_out_of_memory(error);
    for (size_t i = 0; i < network->backends.count; i++)
        PNN_TRY(pnn_save_compiled(&network->program, network->backends.devices[i], temporary,
                                  &layout.compiled[i].data, &layout.compiled[i].bytes, error));
    lay_out(&layout, offsets);
    pnn_contents contents = {write_contents, &layout};
    const pnn_cache *cache = &network->cache;
    if (cache->descriptor)
        return pnn_rewrite_file(*cache->descriptor, descriptor_name, contents, error);
    PNN_TRY(pnn_make_folder(cache->folder, error));
    return pnn_replace_file(cache->report.path, contents, error);
}

void pnn_cache_save(pnn_network *network, pnn_arena *temporary) {
    char text[512];
    network->cache.report.saved =
        write_file(network, temporary, &(pnn_error){text, sizeof text, 0}) == PNN_OK;
    if (!network->cache.report.saved)
        pnn_log(network->environment, PNN_LOG_WARNING, "the cache was not saved: %s", text);
}
