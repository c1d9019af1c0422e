/* Writes graphs in Graphviz's language, DOT, with a colour for each backend. */
#ifndef PINNACE_CLI_GRAPHVIZ_H
#define PINNACE_CLI_GRAPHVIZ_H

#include "session.h"

/* Of the entry point that --entry chose, or else of all. They are the network's, or the model's if
 * it could not be prepared. Constants are left out. */
bool graphviz_write(const session *work, const char *path);

#endif
