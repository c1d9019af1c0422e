/* A context's variables. Each has two buffers: a run reads one and writes the other, and they
 * change places if it succeeds. */
#ifndef PNN_RUNTIME_STATE_H
#define PNN_RUNTIME_STATE_H

#include "runtime/request.h"

typedef struct pnn_stored_value {
    pnn_shape shape;
    void *data;
    size_t capacity; /* Never less than the first value needs. */
} pnn_stored_value;

typedef struct pnn_state {
    const pnn_network *network;
    struct pnn_sides {
        pnn_stored_value *current;
        pnn_stored_value *next;
        pnn_stored_value both[2];
    } *variables;
    size_t bytes;
    bool is_locked;
} pnn_state;

/* The state must be destroyed even if this fails. */
PNN_CHECKED pnn_status pnn_state_create(pnn_state *state, const pnn_network *network,
                                        pnn_error *error);
void pnn_state_destroy(pnn_state *state);

/* Locks it in RAM, from now on. */
PNN_CHECKED pnn_status pnn_state_lock(pnn_state *state, pnn_error *error);

/* Binds the request's inputs of the state to the current values. */
void pnn_state_offer(const pnn_state *state, pnn_request *request);

/* Gives the memory for a variable's next value. A shape that the variable cannot have is
 * PNN_INVALID_ARGUMENT. */
PNN_CHECKED pnn_status pnn_state_reserve(pnn_state *state, size_t variable, const pnn_shape *shape,
                                         void **data, pnn_error *error);

/* Makes that value the current one. */
void pnn_state_commit(const pnn_state *state, size_t variable);

#endif
