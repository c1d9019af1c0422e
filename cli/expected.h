/* The tensors that `compare` holds a run against: another run's, or a folder's. */
#ifndef PINNACE_CLI_EXPECTED_H
#define PINNACE_CLI_EXPECTED_H

#include "session.h"

/* Zeroed, it is empty. */
typedef struct expected {
    struct expectation *items; /* In the order that they were computed. */
    size_t count, capacity;
    size_t first_unused;
} expected;

void expected_free(expected *self);

/* An observer that keeps a copy of each tensor. `user` is the list. */
void expected_keep(void *user, const pnn_node_info *node, const pnn_tensor_info *info,
                   const void *data);

/* Lists a folder's tensors: the first run of --dump-tensors, and any NAME.npy. */
bool expected_list_folder(expected *self, const char *folder);

/* Allocates and fills `wanted` with the next tensor of that name, if there is one, and it has the
 * type and the shape in `info`. It never complains. */
bool expected_take(expected *self, const pnn_tensor_info *info, tensor *wanted);

/* Reads what --output-dir or --dump-dir wrote for each output, whose `info` must be set. */
bool expected_read_outputs(const pnn_entry_info *entry, const char *folder, tensor *outputs);

#endif
