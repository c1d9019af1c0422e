/* Fills a session's inputs from the files that --input names. */
#ifndef PINNACE_CLI_INPUTS_H
#define PINNACE_CLI_INPUTS_H

#include "session.h"

/* What becomes of an input that has no file. */
typedef enum missing_input { MISSING_IS_AN_ERROR, MISSING_IS_RANDOM } missing_input;

/* Adds "inputs" to the report. */
bool inputs_read(session *work, missing_input missing, cJSON *report);
void inputs_print(const cJSON *report);

#endif
