/* The files of --output-dir. */
#ifndef PINNACE_CLI_SAVING_H
#define PINNACE_CLI_SAVING_H

#include "session.h"

/* A different path in the folder for each output, whatever their names hold. */
path_list saving_paths(const pnn_entry_info *entry, const char *folder);

/* Writes one tensor for each output, and adds "file" to each of the report's "outputs". */
bool saving_write(session *work, const tensor *outputs, const char *folder, cJSON *report);

/* A name as part of a file's name: its first 100 bytes, with only ASCII's letters and digits, "_",
 * and inner "." and "-". The caller frees it. */
char *saving_stem(const char *name);

#endif
