#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "subcommands.h"

/* In the order of the bits below. */
static const subcommand *const subcommands[] = {&run_subcommand, &bench_subcommand,
                                                &compare_subcommand, &inspect_subcommand,
                                                &backends_subcommand};
#define RUN 1U
#define BENCH 2U
#define COMPARE 4U
#define INSPECT 8U
#define BACKENDS 16U
#define RUNNING (RUN | BENCH | COMPARE)
#define ALL (RUNNING | INSPECT) /* That take a model. */
enum { SUBCOMMAND_COUNT = sizeof subcommands / sizeof(const subcommand *) };

typedef struct flag flag;
struct flag {
    const char *name;
    const char *value; /* What the help calls it, or NULL for a switch. */
    unsigned subcommands;
    bool (*parse)(const flag *self, const char *text, void *field);
    size_t offset; /* Of its field in `options`. */
    const char *help;
    double lowest, highest; /* Of a number. */
    const char *unit;
    const char *const *words; /* Of a choice, by their numbers. */
};

static bool parse_switch(const flag *self, const char *text, void *field) {
    (void)self;
    (void)text;
    *(bool *)field = true;
    return true;
}

static bool parse_text(const flag *self, const char *text, void *field) {
    *(const char **)field = text;
    return *text || fail("--%s needs a value", self->name);
}

static bool parse_list(const flag *self, const char *text, void *field) {
    text_list *list = field;
    list->items = must(reallocarray(list->items, list->count + 1, sizeof *list->items));
    return parse_text(self, text, &list->items[list->count++]);
}

static bool parse_count(const flag *self, const char *text, void *field) {
    char *end = NULL;
    size_t count = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || (double)count < self->lowest ||
        (double)count > self->highest) {
        return fail("--%s takes a whole number from %.0f to %.0f, not \"%s\"", self->name,
                    self->lowest, self->highest, text);
    }
    *(size_t *)field = count;
    return true;
}

static bool parse_real(const flag *self, const char *text, void *field) {
    char *end = NULL;
    double value = *(double *)field = strtod(text, &end);
    return (end != text && !*end && value >= self->lowest && value <= self->highest) ||
           fail("--%s takes %s from %g to %g, not \"%s\"", self->name, self->unit, self->lowest,
                self->highest, text);
}

static bool parse_choice(const flag *self, const char *text, void *field) {
    for (size_t index = 0; self->words[index]; index++) {
        *(size_t *)field = index;
        if (strcmp(text, self->words[index]) == 0) return true;
    }
    return fail("--%s cannot be \"%s\"; it is %s", self->name, text, self->help);
}

static bool parse_channels(const flag *self, const char *text, void *field) {
    channel_values *channels = field;
    channels->count = 0;
    for (const char *at = text; channels->count < MOST_CHANNELS;) {
        char *end = NULL;
        float value = strtof(at, &end);
        if (end == at || !isfinite(value) || (*end && *end != ',')) break;
        channels->values[channels->count++] = value;
        if (!*end) return true;
        at = end + 1;
    }
    return fail("--%s takes one number, or one per channel with commas between, not \"%s\"",
                self->name, text);
}

static bool parse_divisors(const flag *self, const char *text, void *field) {
    if (!parse_channels(self, text, field)) return false;
    const channel_values *channels = field;
    for (size_t index = 0; index < channels->count; index++) {
        if (channels->values[index] <= 0) {
            return fail("--%s must be above zero, not \"%s\"", self->name, text);
        }
    }
    return true;
}

#define INTO(parser, field) .parse = (parser), .offset = offsetof(options, field)

static const char *const fits[] = {"stretch", "crop", "letterbox", "letterbox-corner", NULL};
static const char *const layouts[] = {"auto", "last", "first", NULL};

static const flag flags[] = {
    {"input", "[NAME=]FILE", RUNNING, INTO(parse_list, inputs),
     .help = "A picture, audio, .npy, text, raw bytes, N,N,N or for run a folder"},
    {"mean", "M[,M,M]", RUNNING, INTO(parse_channels, mean),
     .help = "Subtract from pixels, which run from 0 to 255 (default: the model's, or 0)"},
    {"std", "S[,S,S]", RUNNING, INTO(parse_divisors, deviation),
     .help = "Then divide by this, in the same units (default: the model's, or 255)"},
    {"fit", "HOW", RUNNING, INTO(parse_choice, fit),
     .help = "stretch (the default), crop, letterbox or letterbox-corner", .words = fits},
    {"padding", "PIXEL", RUNNING, INTO(parse_count, padding),
     .help = "What fills a letterbox's bars (default 0)", 0, 255},
    {"bgr", NULL, RUNNING, INTO(parse_switch, blue_first), .help = "The model takes blue first"},
    {"channels", "WHERE", RUNNING, INTO(parse_choice, layout),
     .help = "first or last, where the input's shape allows both", .words = layouts},
    {"sample-rate", "HZ", RUNNING, INTO(parse_count, sample_rate),
     .help = "The rate that audio must have (default: the model's, or any)", 1, 10000000},
    {"hop", "SECONDS", RUN, INTO(parse_real, hop),
     .help = "From one window of audio to the next (default: a window)", 0.001, 60, "seconds"},
    {"labels", "FILE", RUN, INTO(parse_text, labels),
     .help = "Names of the classes, one a line (default: the model's)"},
    {"top", "N", RUN, INTO(parse_count, top),
     .help = "Classes to show (default 5, or 1 for each window or file)", 1, 1000000},
    {"threshold", "SCORE", RUN, INTO(parse_real, threshold),
     .help = "The least score of a box (default 0.5)", 0, 1, "a score"},
    {"draw", "FILE", RUN, INTO(parse_text, drawing),
     .help = "Write the picture there, with its boxes or its mask"},
    {"output-dir", "DIR", RUN, INTO(parse_text, output_folder),
     .help = "Write each output there as a .npy file"},
    {"dump-dir", "DIR", RUN, INTO(parse_text, dump_folder),
     .help = "Write the run's inputs and outputs there as .npy files"},
    {"dump-tensors", NULL, RUN, INTO(parse_switch, dump_tensors),
     .help = "With --dump-dir, also the tensors between the nodes"},
    {"runs", "N", BENCH, INTO(parse_count, runs),
     .help = "Runs to time (default: a second's worth, at least 10)", 1, 10000000},
    {"streams", "N", BENCH, INTO(parse_count, streams),
     .help = "Also measure the throughput of N streams through one queue", 1, 1024},
    {"period", "MS", BENCH, INTO(parse_real, period_ms),
     .help = "Also time runs that start every MS milliseconds", 0.001, 60000, "milliseconds"},
    {"profile", NULL, BENCH, INTO(parse_switch, profile),
     .help = "Show each step's time and share of the measured peak"},
    {"trace", "FILE", RUN | BENCH, INTO(parse_text, trace),
     .help = "Write one run's steps there as a trace that Perfetto opens"},
    {"warm-up", NULL, RUN | BENCH, INTO(parse_switch, warm_up),
     .help = "Run once on zeros before the first run"},
    {"with", "A,B", COMPARE, INTO(parse_text, other_backends),
     .help = "The backends to compare with (default reference)"},
    {"saved", "DIR", COMPARE, INTO(parse_text, saved_folder),
     .help = "Instead, what run's --output-dir or --dump-dir wrote"},
    {"tolerance", "SHARE", COMPARE, INTO(parse_real, tolerance),
     .help = "Of a tensor's largest magnitude (default 1e-4; 0 for integers)", 0, 1, "a share"},
    {"dot", "FILE", INSPECT, INTO(parse_text, graph),
     .help = "Write the graph and its placement there, for Graphviz"},
    {"entry", "NAME", ALL, INTO(parse_text, entry),
     .help = "Choose one of the model's entry points (signatures)"},
    {"shape", "[NAME=]D,D", ALL, INTO(parse_list, shapes),
     .help = "Resize an input, whatever the model declares; ? leaves one open"},
    {"dimension", "NAME=N", ALL, INTO(parse_list, dimensions),
     .help = "Set a named dimension in every input that has it"},
    {"state", "INPUT=OUTPUT", ALL, INTO(parse_list, states),
     .help = "Have an output feed an input on the next run, from zeros"},
    {"threads", "N", ALL, INTO(parse_count, threads),
     .help = "Threads that share a run; 0 is automatic (default 1)", 0, 1024},
    {"backend", "A,B", ALL, INTO(parse_text, backends),
     .help = "Backends or plug-ins to try, in order (default cpu,reference)"},
    {"random-seed", "N", ALL, INTO(parse_count, random_seed),
     .help = "Choose the numbers that an ONNX model's random operators draw", 1, UINT32_MAX},
    {"cache-dir", "DIR", ALL, INTO(parse_text, cache_folder),
     .help = "Keep packed weights there, for a quicker start next time"},
    {"verbose", NULL, ALL, INTO(parse_switch, verbose),
     .help = "Show the library's log on standard error"},
    {"json", NULL, ALL | BACKENDS, INTO(parse_switch, json), .help = "Print JSON instead of text"},
    {"help", NULL, ALL | BACKENDS, INTO(parse_switch, help), .help = "Show this help"},
    {"version", NULL, ALL | BACKENDS, INTO(parse_switch, version), .help = "Show the version"},
};
enum { FLAG_COUNT = sizeof flags / sizeof *flags };

/* With NULL, whether every subcommand that has a model takes it. */
static bool takes(const subcommand *subject, const flag *candidate) {
    for (size_t index = 0; index < SUBCOMMAND_COUNT; index++) {
        if (subcommands[index] == subject) return candidate->subcommands >> index & 1U;
    }
    return (candidate->subcommands & ALL) == ALL;
}

void print_help(const subcommand *subject) {
    if (subject) {
        say("Usage: pinnace %s %s%s[OPTION]...", subject->name, subject->arguments,
            *subject->arguments ? " " : "");
        say("%s.", subject->summary);
    } else {
        say("Usage: pinnace COMMAND MODEL [OPTION]...");
        say("Runs neural networks. \"pinnace COMMAND --help\" lists a command's own options.");
        say("%s", "");
        say("Commands:");
        for (size_t index = 0; index < SUBCOMMAND_COUNT; index++) {
            say("  %-9s%s", subcommands[index]->name, subcommands[index]->summary);
        }
    }
    say("%s", "");
    say("Options:");
    for (const flag *each = flags; each < flags + FLAG_COUNT; each++) {
        if (!takes(subject, each)) continue;
        int width = 17 - (int)strlen(each->name);
        say("  --%s %-*s %s", each->name, width, each->value ? each->value : "", each->help);
    }
}

static bool parse_word(const char *word, options *self) {
    if (self->model) return fail("unexpected \"%s\" after the model, %s", word, self->model);
    if (self->subcommand) {
        if (!*self->subcommand->arguments) return fail("unexpected \"%s\"", word);
        self->model = word;
        return true;
    }
    for (size_t index = 0; index < SUBCOMMAND_COUNT; index++) {
        if (strcmp(word, subcommands[index]->name) == 0) self->subcommand = subcommands[index];
    }
    return self->subcommand || fail("\"%s\" is not a command; try pinnace --help", word);
}

/* getopt_long returns FIRST_FLAG plus a flag's index. */
enum { WORD = 1, FIRST_FLAG = 256 };

static bool parse_arguments(int argc, char **argv, options *self, bool *given) {
    struct option table[FLAG_COUNT + 1] = {0};
    for (int index = 0; index < FLAG_COUNT; index++) {
        int argument = flags[index].value ? required_argument : no_argument;
        table[index] = (struct option){flags[index].name, argument, NULL, FIRST_FLAG + index};
    }
    for (;;) {
        const char *argument = argv[optind];
        int found = getopt_long(argc, argv, "-:h", table, NULL);
        if (found == -1) break;
        if (found >= FIRST_FLAG) {
            const flag *chosen = &flags[found - FIRST_FLAG];
            given[found - FIRST_FLAG] = true;
            if (!chosen->parse(chosen, optarg, (char *)self + chosen->offset)) return false;
        } else if (found == WORD) {
            if (!parse_word(optarg, self)) return false;
        } else if (found == 'h') {
            self->help = true;
        } else if (optopt >= FIRST_FLAG) {
            return fail("--%s %s value", flags[optopt - FIRST_FLAG].name,
                        found == ':' ? "needs a" : "takes no");
        } else {
            return fail("%s is not an option; try pinnace --help", argument);
        }
    }
    for (; optind < argc; optind++) { /* After "--". */
        if (!parse_word(argv[optind], self)) return false;
    }
    return true;
}

bool options_parse(int argc, char **argv, options *self) {
    *self = (options){.threads = 1, .threshold = 0.5, .tolerance = -1};
    bool given[FLAG_COUNT] = {0};
    if (!parse_arguments(argc, argv, self, given)) return false;
    if (self->help || self->version) return true;
    if (!self->subcommand) return fail("no command given; try pinnace --help");
    const char *name = self->subcommand->name;
    for (size_t index = 0; index < FLAG_COUNT; index++) {
        if (given[index] && !takes(self->subcommand, &flags[index])) {
            return fail("%s has no --%s; try pinnace %s --help", name, flags[index].name, name);
        }
    }
    if (self->dump_tensors && !self->dump_folder) return fail("--dump-tensors needs --dump-dir");
    if (self->other_backends && self->saved_folder) return fail("give --with or --saved, not both");
    if (self->streams && self->period_ms > 0) {
        return fail("--streams runs flat out, so it cannot be given with --period");
    }
    return self->model || !*self->subcommand->arguments ||
           fail("%s needs a model; try pinnace %s --help", name, name);
}

void options_free(options *self) {
    free(self->inputs.items);
    free(self->shapes.items);
    free(self->dimensions.items);
    free(self->states.items);
}
