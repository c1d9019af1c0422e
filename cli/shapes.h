/* The values of --shape. */
#ifndef PINNACE_CLI_SHAPES_H
#define PINNACE_CLI_SHAPES_H

#include <pinnace/pinnace.h>

#include "options.h"

/* Fills in one of `shapes` for each argument. Those without a name go to the entry's inputs in
 * order. */
bool shapes_parse(const text_list *arguments, const pnn_entry_info *entry, pnn_input_shape *shapes);

#endif
