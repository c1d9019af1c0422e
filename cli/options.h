/* The command line. One table of flags drives both the parser and the help. */
#ifndef PINNACE_CLI_OPTIONS_H
#define PINNACE_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_CHANNELS = 3 };

typedef struct channel_values {
    size_t count; /* 0 if the flag was not given; 1 stands for every channel. */
    float values[MOST_CHANNELS];
} channel_values;

typedef struct text_list {
    size_t count;
    const char **items;
} text_list;

typedef struct subcommand subcommand;

/* Text points into argv, and is NULL where a flag was not given. */
typedef struct options {
    const subcommand *subcommand;
    const char *model;
    const char *entry;
    const char *backends, *other_backends;
    const char *labels;
    size_t random_seed;
    const char *output_folder, *cache_folder, *dump_folder, *saved_folder;
    const char *trace, *drawing, *graph;
    text_list inputs, shapes, dimensions, states;
    channel_values mean, deviation;
    size_t fit, layout; /* A pnn_fit and a pnn_layout. */
    size_t threads, top, runs, streams, padding, sample_rate;
    double period_ms, hop; /* 0 if not given. */
    double tolerance;      /* Negative if not given. */
    double threshold;
    bool blue_first, dump_tensors, warm_up, profile, verbose, json, help, version;
} options;

/* On success, `help`, `version` or `subcommand` is set. Free the options either way. */
bool options_parse(int argc, char **argv, options *self);
void options_free(options *self);

/* Of one subcommand, or with NULL of the whole command. */
void print_help(const subcommand *subject);

#endif
