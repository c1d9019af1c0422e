#include "runtime/cells.h"

#include "base/sizes.h"

static void remove_cell(pnn_cells *cells, pnn_cell **link) {
    pnn_cell *cell = *link;
    *link = cell->next;
    cells->bytes -= cell->capacity;
    pnn_free(cells->environment, cell, sizeof *cell + cell->capacity);
}

/* If no free cell fits, the largest gives way to a new one. So there are never more cells than were
 * once in use together. */
pnn_status pnn_cells_take(pnn_cells *cells, size_t bytes, pnn_cell **cell, pnn_error *error) {
    pnn_cell **outgrown = NULL;
    *cell = NULL;
    for (pnn_cell **link = &cells->first; *link; link = &(*link)->next) {
        size_t capacity = (*link)->capacity;
        if ((*link)->holders) continue;
        if (capacity >= bytes && (!*cell || capacity < (*cell)->capacity)) *cell = *link;
        if (capacity < bytes && (!outgrown || capacity > (*outgrown)->capacity)) outgrown = link;
    }
    if (!*cell) {
        if (outgrown) {
            bytes = pnn_max(bytes, (*outgrown)->capacity + (*outgrown)->capacity / 2);
            remove_cell(cells, outgrown);
        }
        PNN_TRY(pnn_check_memory_limit(cells->environment, pnn_add_sizes(cells->bytes, bytes),
                                       "the working memory", error));
        *cell = pnn_allocate(cells->environment, sizeof **cell + bytes);
        if (!*cell)
            return pnn_fail(error, PNN_OUT_OF_MEMORY, "cannot allocate %zu bytes of working memory",
                            bytes);
        **cell = (pnn_cell){.next = cells->first, .capacity = bytes};
        cells->first = *cell;
        cells->bytes += bytes;
    }
    return PNN_OK;
}

void pnn_cells_free(pnn_cells *cells) {
    while (cells->first) remove_cell(cells, &cells->first);
}
