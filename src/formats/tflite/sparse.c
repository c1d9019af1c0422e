/* Expands sparse constants.
 *
 * Some of a tensor's axes may be cut into blocks, each of which adds an axis. The values are stored
 * as a tree with a level for each axis, in any order. A dense level lists every index. A compressed
 * one lists those in use, and has segments that say which belong to each parent.
 */
#include <string.h>

#include "formats/tflite/schema.h"
#include "formats/tflite/subgraph.h"
#include "graph/types.h"

enum { SPARSITY_ORDER = 0, SPARSITY_BLOCK_MAP = 1, SPARSITY_LEVELS = 2 };

/* Each list is a union, whose value is in the field after its type. */
enum { LEVEL_FORMAT = 0, LEVEL_DENSE_SIZE = 1, LEVEL_SEGMENTS_TYPE = 2, LEVEL_INDEXES_TYPE = 4 };

enum { FORMAT_DENSE = 0, FORMAT_COMPRESSED = 1 };

enum { MOST_LEVELS = 2 * PNN_MAX_RANK };

typedef struct index_list {
    pnn_flat_vector vector;
    size_t width;
} index_list;

typedef struct level {
    bool is_described;
    uint8_t format;
    int64_t dense_size;
    index_list segments;
    index_list indexes;
    size_t extent;
    size_t stride; /* In the dense tensor's elements. */
} level;

typedef struct expansion {
    level by_axis[MOST_LEVELS];       /* The tensor's own axes, then the blocks'. */
    const level *levels[MOST_LEVELS]; /* From the root down. */
    size_t level_count;
    size_t element_size;
    pnn_flat_vector values;
    uint8_t *dense;
} expansion;

static index_list read_list(pnn_flat_table table, size_t type_field) {
    static const size_t widths[] = {0, sizeof(int32_t), sizeof(uint16_t), sizeof(uint8_t)};
    uint8_t type = pnn_flat_uint8(table, type_field);
    if (type == 0 || type >= PNN_COUNT(widths)) return (index_list){0};
    pnn_flat_table list = pnn_flat_child(table, type_field + 1);
    return (index_list){pnn_flat_scalars(list, 0, widths[type]), widths[type]};
}

static size_t list_at(const index_list *list, size_t position) {
    uint32_t value = 0;
    memcpy(&value, list->vector.elements + position * list->width, list->width);
    return value;
}

/* Each of these returns what is wrong, or NULL. */

static const char *read_levels(expansion *job, pnn_flat_table sparsity) {
    pnn_flat_vector order = pnn_flat_scalars(sparsity, SPARSITY_ORDER, sizeof(int32_t));
    pnn_flat_vector tables = pnn_flat_tables(sparsity, SPARSITY_LEVELS);
    if (order.count != job->level_count || tables.count != job->level_count)
        return "it does not describe each axis once";
    for (size_t i = 0; i < job->level_count; i++) {
        size_t axis = (uint32_t)pnn_flat_int32_at(order, i);
        if (axis >= job->level_count || job->by_axis[axis].is_described)
            return "it does not describe each axis once";
        pnn_flat_table table = pnn_flat_table_at(tables, i, "dimension");
        level *each = &job->by_axis[axis];
        job->levels[i] = each;
        each->is_described = true;
        each->format = pnn_flat_uint8(table, LEVEL_FORMAT);
        each->dense_size = pnn_flat_int32(table, LEVEL_DENSE_SIZE, 0);
        each->segments = read_list(table, LEVEL_SEGMENTS_TYPE);
        each->indexes = read_list(table, LEVEL_INDEXES_TYPE);
        if (each->format > FORMAT_COMPRESSED) return "an axis has an unknown format";
    }
    return NULL;
}

static const char *lay_out(expansion *job, pnn_flat_table sparsity, const pnn_shape *shape) {
    pnn_flat_vector blocks = pnn_flat_scalars(sparsity, SPARSITY_BLOCK_MAP, sizeof(int32_t));
    size_t rank = (size_t)shape->rank;
    if (blocks.count > rank) return "it has more blocks than axes";
    job->level_count = rank + blocks.count;
    level *by_axis = job->by_axis;
    const char *fault = read_levels(job, sparsity);
    if (fault) return fault;
    for (size_t i = 0; i < rank; i++) {
        by_axis[i].extent = (size_t)shape->dims[i];
        by_axis[i].stride = (size_t)pnn_shape_product(shape, (int)i + 1, shape->rank);
    }
    for (size_t i = 0; i < blocks.count; i++) {
        size_t axis = (uint32_t)pnn_flat_int32_at(blocks, i);
        level *block = &by_axis[rank + i];
        if (axis >= rank || block->dense_size < 1 ||
            by_axis[axis].extent % (size_t)block->dense_size)
            return "a block does not divide its axis";
        block->extent = (size_t)block->dense_size;
        block->stride = by_axis[axis].stride;
        by_axis[axis].extent /= block->extent;
        by_axis[axis].stride *= block->extent;
    }
    for (const level *each = by_axis; each < by_axis + job->level_count; each++)
        if (each->format == FORMAT_DENSE && each->dense_size != (int64_t)each->extent)
            return "a dense axis differs from its shape";
    return NULL;
}

/* Expands what lies below entry `parent` of the level above `depth`. Each level's entries are
 * visited in order, so the time is bounded by the lists' lengths. */
static const char *expand(const expansion *job, size_t depth, size_t parent, size_t offset) {
    size_t size = job->element_size;
    if (depth == job->level_count) {
        if (parent >= job->values.count / size) return "it has too few values";
        memcpy(job->dense + offset * size, job->values.elements + parent * size, size);
        return NULL;
    }
    const level *here = job->levels[depth];
    bool is_dense = here->format == FORMAT_DENSE;
    if (!is_dense && parent + 1 >= here->segments.vector.count) return "it has too few segments";
    size_t begin = is_dense ? parent * here->extent : list_at(&here->segments, parent);
    size_t end = is_dense ? begin + here->extent : list_at(&here->segments, parent + 1);
    if (!is_dense && (begin > end || end > here->indexes.vector.count))
        return "a segment lies outside its indexes";
    const char *fault = NULL;
    for (size_t i = begin; i < end && !fault; i++) {
        size_t index = is_dense ? i - begin : list_at(&here->indexes, i);
        if (index >= here->extent) return "an index lies outside its axis";
        fault = expand(job, depth + 1, i, offset + index * here->stride);
    }
    return fault;
}

pnn_flat_vector pnn_tflite_densify(pnn_tflite_subgraph *graph, const pnn_tflite_declared *tensor,
                                   pnn_flat_vector values) {
    const pnn_shape *shape = &tensor->info.shape;
    expansion job = {.element_size = pnn_type_size(tensor->info.type), .values = values};
    const char *fault = !pnn_shape_is_valid(shape) || pnn_shape_is_open(shape)
                            ? "its shape is open or too large"
                            : lay_out(&job, pnn_flat_child(tensor->table, TENSOR_SPARSITY), shape);
    size_t bytes = fault ? 0 : pnn_count_bytes(tensor->info.type, shape);
    if (bytes && graph->file->status == PNN_OK && pnn_flat_spend(graph->file, values.count))
        job.dense = pnn_builder_elements(graph->builder, bytes);
    if (job.dense) fault = expand(&job, 0, 0, 0);
    if (fault)
        pnn_flat_fail(graph->file, PNN_BAD_MODEL, "sparse tensor %d: %s", tensor->index, fault);
    return (pnn_flat_vector){graph->file, job.dense, job.dense ? bytes : 0};
}
