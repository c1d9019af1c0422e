/* Runs a model along the session's recording. Its state carries from each window to the next. */
#ifndef PINNACE_CLI_WINDOWS_H
#define PINNACE_CLI_WINDOWS_H

#include "session.h"

/* Adds "windows" to the report, and "outputs" for their mean with its `top` classes. Unless
 * `folder` is NULL, it writes each output there with a new first axis, for the windows. */
bool windows_run(session *work, size_t top, const char *folder, cJSON *report);
void windows_print(const cJSON *report);

#endif
