/* Runs at a steady rate, as a camera or a sound card asks for them. */
#ifndef PINNACE_CLI_PACED_H
#define PINNACE_CLI_PACED_H

#include "session.h"

/* Runs the bound request once every --period, and adds "paced" to the report. */
bool paced_measure(session *work, cJSON *report);
void paced_print(const cJSON *paced);

#endif
