/* A plan as one context runs it: every slot's address, and every step's execution data. */
#ifndef PNN_RUNTIME_INSTANCE_H
#define PNN_RUNTIME_INSTANCE_H

#include "plan/plan.h"

typedef struct pnn_instance {
    pnn_plan *plan;
    size_t bytes;
    size_t created; /* Steps whose execution data exists. */
    char *arena;    /* What the slots point into, or NULL. */
    void **slots;
    void **data;
    void **bindings; /* Each binding's address, as the slots have it. */
    pnn_step_time *times;
} pnn_instance;

/* Takes over the caller's reference to the plan, even on failure. */
PNN_CHECKED pnn_status pnn_instance_create(pnn_plan *plan, pnn_instance **instance,
                                           pnn_error *error);
void pnn_instance_destroy(pnn_instance *instance);

/* Creates the steps' execution data, if that has not been done. */
PNN_CHECKED pnn_status pnn_instance_create_data(pnn_instance *instance, pnn_error *error);

/* Each updates only the slots that move, and needs the execution data. */
void pnn_instance_set_arena(pnn_instance *instance, char *arena);
void pnn_instance_set_binding(pnn_instance *instance, size_t binding, void *address);

#endif
