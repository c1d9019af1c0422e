/* The time of each step, beside what the processor could do. */
#ifndef PINNACE_CLI_PROFILE_H
#define PINNACE_CLI_PROFILE_H

#include "session.h"

/* Runs the bound request up to `runs` times in a new, profiling context, and adds "profile" to the
 * report. */
bool profile_measure(session *work, size_t runs, cJSON *report);
void profile_print(const cJSON *profile);

#endif
