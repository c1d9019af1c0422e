/* Fills a session's inputs from the files that --input names. */
#ifndef PINNACE_CLI_INPUTS_H
#define PINNACE_CLI_INPUTS_H

#include "session.h"

typedef enum input_rule {
    MISSING_IS_RANDOM,
    FOLDER_IS_ALLOWED /* For one input, which is then left to the caller. None may be missing. */
} input_rule;

/* Adds "inputs" to the report, and sets the session's `folder` if one is given. */
bool inputs_read(session *work, input_rule rule, cJSON *report);

/* Gives the folder's input one of its files. Adds "inputs", with that one alone, to the report. */
bool inputs_read_from_folder(session *work, const char *path, cJSON *report);

void inputs_print(const cJSON *report);

#endif
