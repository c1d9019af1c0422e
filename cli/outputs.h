/* What a run produced: summaries, top classes and files. */
#ifndef PINNACE_CLI_OUTPUTS_H
#define PINNACE_CLI_OUTPUTS_H

#include "labels.h"
#include "session.h"

/* Fails if there are labels, and they fit none of the session's allocated outputs. */
bool outputs_check_labels(const session *work, const labels *names);

/* Adds "outputs" to the report, and writes the files that --output-dir asks for. */
bool outputs_report(session *work, const labels *names, cJSON *report);
void outputs_print(const cJSON *report);

#endif
