/* Turns a sound file into an input, one window at a time. */
#ifndef PINNACE_CLI_AUDIO_H
#define PINNACE_CLI_AUDIO_H

#include "session.h"

bool has_audio_extension(const char *path);
bool looks_like_audio(const file_contents *file);

/* Makes the file the session's recording, and allocates `input` and fills it with the first window.
 * Adds "audio", which says what was done, to `description`. */
bool audio_read(session *work, const file_contents *file, tensor *input, cJSON *description);

/* The last window is padded with silence. */
size_t audio_window_count(const recording *sound);
void audio_fill_window(const recording *sound, size_t window);

/* Prints that "audio". */
void audio_print(const cJSON *description);

#endif
