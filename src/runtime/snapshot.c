/* Saving and restoring a context's state. docs/state.md gives the format, which every later version
 * must read. */
#include <string.h>

#include "base/hash.h"
#include "base/sizes.h"
#include "runtime/context.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "saved states are little-endian");

enum { FORMAT_VERSION = 1 };

static const char magic[8] = {'P', 'N', 'N', 'S', 'T', 'A', 'T', 'E'};

typedef struct state_header {
    char magic[8];
    uint32_t version;
    uint32_t variable_count;
    uint64_t length;
    uint64_t checksum; /* Of all that follows the header. */
} state_header;

/* The dimensions, the name and the elements follow it. */
typedef struct value_header {
    uint32_t type;
    uint32_t rank;
    uint64_t name_length;
} value_header;

/* With a NULL `bytes` it only counts. */
static size_t put(char *bytes, size_t position, const void *from, size_t length) {
    if (bytes) memcpy(bytes + position, from, length);
    return position + length;
}

static size_t write_state(const pnn_state *state, char *bytes) {
    const pnn_program *program = &state->network->program;
    size_t end = sizeof(state_header);
    for (size_t i = 0; i < program->variable_count; i++) {
        const pnn_tensor_info *info = &program->variables[i].info;
        const pnn_stored_value *value = state->variables[i].current;
        value_header header = {info->type, (uint32_t)value->shape.rank, strlen(info->name)};
        end = put(bytes, end, &header, sizeof header);
        end = put(bytes, end, value->shape.dims, header.rank * sizeof(int64_t));
        end = put(bytes, end, info->name, header.name_length);
        end = put(bytes, end, value->data, pnn_count_bytes(info->type, &value->shape));
    }
    if (!bytes) return end;
    state_header header = {.version = FORMAT_VERSION,
                           .variable_count = (uint32_t)program->variable_count,
                           .length = end,
                           .checksum = pnn_hash(bytes + sizeof header, end - sizeof header)};
    memcpy(header.magic, magic, sizeof magic);
    put(bytes, 0, &header, sizeof header);
    return end;
}

pnn_status pnn_context_save(pnn_context *context, void *bytes, size_t capacity, size_t *length,
                            pnn_error *error) {
    if (!length) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`length` is NULL");
    PNN_TRY(pnn_context_take(context, error));
    *length = write_state(&context->variables, NULL);
    if (bytes && *length <= capacity) write_state(&context->variables, bytes);
    pnn_context_give_back(context);
    if (!bytes || *length <= capacity) return PNN_OK;
    return pnn_fail(error, PNN_OUTPUT_TOO_SMALL,
                    "the state needs %zu bytes, and there is room for %zu", *length, capacity);
}

typedef struct cursor {
    const char *next;
    size_t left;
} cursor;

/* NULL past the end. */
static const char *take(cursor *from, uint64_t length) {
    if (length > from->left) return NULL;
    from->left -= length;
    from->next += length;
    return from->next - length;
}

static pnn_status damaged(pnn_error *error) {
    return pnn_fail(error, PNN_INVALID_ARGUMENT, "the saved state is damaged or cut short");
}

static pnn_status read_header(cursor *from, size_t variable_count, pnn_error *error) {
    state_header header;
    if (from->left < sizeof magic || memcmp(from->next, magic, sizeof magic) != 0)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the bytes are not a saved state");
    const char *bytes = take(from, sizeof header);
    if (!bytes) return damaged(error);
    memcpy(&header, bytes, sizeof header);
    if (header.version != FORMAT_VERSION)
        return pnn_fail(error, PNN_UNSUPPORTED,
                        "the saved state has format %u, and this library reads format %d",
                        header.version, FORMAT_VERSION);
    if (header.length < sizeof header || header.length - sizeof header > from->left)
        return damaged(error);
    from->left = header.length - sizeof header;
    if (pnn_hash(from->next, from->left) != header.checksum) return damaged(error);
    if (header.variable_count == variable_count) return PNN_OK;
    return pnn_fail(error, PNN_INVALID_ARGUMENT,
                    "the saved state has %u variables, and this model has %zu",
                    header.variable_count, variable_count);
}

/* Looks first at `hint`, where the name is unless another version ordered the variables otherwise.
 */
static bool find_variable(const pnn_program *program, const char *name, size_t length, size_t hint,
                          size_t *found) {
    for (size_t i = 0; i < program->variable_count; i++) {
        *found = (hint + i) % program->variable_count;
        const char *ours = program->variables[*found].info.name;
        if (strlen(ours) == length && memcmp(ours, name, length) == 0) return true;
    }
    return false;
}

/* Makes the value its variable's next, whose rank is open until then. */
static pnn_status read_value(pnn_state *state, cursor *from, size_t position, pnn_error *error) {
    const pnn_program *program = &state->network->program;
    value_header header;
    const char *bytes = take(from, sizeof header);
    if (!bytes) return damaged(error);
    memcpy(&header, bytes, sizeof header);
    const char *dims =
        header.rank <= PNN_MAX_RANK ? take(from, header.rank * sizeof(int64_t)) : NULL;
    const char *name = take(from, header.name_length);
    if (!dims || !name) return damaged(error);
    pnn_shape shape = {.rank = (int32_t)header.rank};
    memcpy(shape.dims, dims, header.rank * sizeof(int64_t));
    size_t variable;
    if (!find_variable(program, name, header.name_length, position, &variable) ||
        program->variables[variable].info.type != header.type)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "the state is of another model: this one has no %s variable '%.*s'",
                        pnn_type_name((pnn_type)header.type), (int)pnn_min(header.name_length, 200),
                        name);
    if (!pnn_shape_is_valid(&shape) || pnn_shape_is_open(&shape) ||
        state->variables[variable].next->shape.rank != PNN_OPEN)
        return damaged(error);
    size_t length = pnn_count_bytes((pnn_type)header.type, &shape);
    const char *elements = take(from, length);
    if (!elements) return damaged(error);
    void *data;
    PNN_TRY(pnn_state_reserve(state, variable, &shape, &data, error));
    memcpy(data, elements, length);
    return PNN_OK;
}

static pnn_status read_state(pnn_state *state, cursor from, pnn_error *error) {
    size_t count = state->network->program.variable_count;
    PNN_TRY(read_header(&from, count, error));
    for (size_t i = 0; i < count; i++) state->variables[i].next->shape.rank = PNN_OPEN;
    for (size_t i = 0; i < count; i++) PNN_TRY(read_value(state, &from, i, error));
    if (from.left) return damaged(error);
    for (size_t i = 0; i < count; i++) pnn_state_commit(state, i);
    return PNN_OK;
}

pnn_status pnn_context_restore(pnn_context *context, const void *bytes, size_t length,
                               pnn_error *error) {
    if (!bytes) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`bytes` is NULL");
    PNN_TRY(pnn_context_take(context, error));
    pnn_status status = read_state(&context->variables, (cursor){bytes, length}, error);
    pnn_context_give_back(context);
    return status;
}
