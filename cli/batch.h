/* Runs a model on each file in the session's folder, and prints a line for each as it ends. */
#ifndef PINNACE_CLI_BATCH_H
#define PINNACE_CLI_BATCH_H

#include "session.h"

/* Where one run's files go. Either may be NULL. */
typedef struct destinations {
    const char *output_folder, *drawing;
} destinations;

/* Runs on the inputs as they are, and adds the results to the report. */
typedef bool input_runner(session *work, destinations to, cJSON *report);

/* A file that fails does not stop the rest, but makes this fail at the end. */
bool batch_run(session *work, input_runner *run);

#endif
