/* Memory for the tensors that pass from one segment of a run to another. Cells are counted, since
 * branches and loops give one tensor many names, and are kept for reuse, so that a run like the
 * last allocates nothing. */
#ifndef PNN_RUNTIME_CELLS_H
#define PNN_RUNTIME_CELLS_H

#include "base/environment.h"

typedef struct pnn_cell {
    struct pnn_cell *next;
    size_t capacity;
    size_t holders;
    _Alignas(PNN_ALIGNMENT) char data[];
} pnn_cell;

/* Set `environment`, and zero the rest. */
typedef struct pnn_cells {
    const pnn_environment *environment;
    pnn_cell *first;
    size_t bytes;
} pnn_cells;

/* Gives a cell that nothing holds. */
PNN_CHECKED pnn_status pnn_cells_take(pnn_cells *cells, size_t bytes, pnn_cell **cell,
                                      pnn_error *error);
void pnn_cells_free(pnn_cells *cells);

#endif
