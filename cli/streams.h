/* The throughput of several streams that share a network and a queue. */
#ifndef PINNACE_CLI_STREAMS_H
#define PINNACE_CLI_STREAMS_H

#include "session.h"

/* Runs --streams copies of the bound request flat out, and adds "streams" to the report. */
bool streams_measure(session *work, cJSON *report);
void streams_print(const cJSON *streams);

#endif
