/* An input that is written out as text: on the command line, as in rate=16000, or in a file. */
#ifndef PINNACE_CLI_NUMBERS_H
#define PINNACE_CLI_NUMBERS_H

#include "files.h"
#include "tensor.h"

/* How many numbers the text lists, with commas between, or 0 if it is anything else. */
size_t numbers_count(const char *text);

/* Allocates and fills `input` with such a list, whose length sets the last open dimension. */
bool numbers_read(const char *text, tensor *input);

bool has_numbers_extension(const char *path);

/* The same for a table, row by row, as spreadsheets and numpy.savetxt write them. The file's bytes
 * are changed. */
bool numbers_read_file(const file_contents *file, tensor *input);

#endif
