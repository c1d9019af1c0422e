/* Runs one network from several threads at once. */
#ifndef TESTS_STREAMS_H
#define TESTS_STREAMS_H

#include "session.h"

enum { MOST_STREAMS = 8 };

/* Each thread makes its own context on `network`, with `pool`, and alternates between inputs of
 * its own with open batches of 1 to 3. The results must equal those of `serial`, run beforehand. */
void check_streams(pnn_network *network, pnn_pool *pool, size_t count, pnn_network *serial);

#endif
