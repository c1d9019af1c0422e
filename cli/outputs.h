/* What a run produced: summaries, top classes, boxes and masks. */
#ifndef PINNACE_CLI_OUTPUTS_H
#define PINNACE_CLI_OUTPUTS_H

#include "session.h"

/* Adds "outputs" to the report, with the `top` classes of each, and "boxes" or "regions" if there
 * are any. `outputs` has one for each of the entry point's. If `drawing` is not NULL, it draws
 * those there. Fails if --labels fit nothing. */
bool outputs_report(const session *work, const tensor *outputs, size_t top, const char *drawing,
                    cJSON *report);
void outputs_print(const cJSON *report);

/* The gist of such a report on one line, for the caller to free. */
char *outputs_gist(const cJSON *report);

#endif
