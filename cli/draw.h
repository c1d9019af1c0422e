/* Draws what a run found over its picture. */
#ifndef PINNACE_CLI_DRAW_H
#define PINNACE_CLI_DRAW_H

#include "mask.h"

/* Draws the report's "boxes", or else `regions` with its "regions", on a copy of
 * the session's picture. Adds "drawing" to the report. */
bool draw_findings(const session *work, const mask *regions, const char *path, cJSON *report);

#endif
