#ifndef PINNACE_CLI_SUBCOMMANDS_H
#define PINNACE_CLI_SUBCOMMANDS_H

#include "json.h"
#include "session.h"

struct subcommand {
    const char *name;
    const char *arguments; /* For the usage line. Empty if it takes no model. */
    const char *summary;
    /* Does the work on a loaded model, and adds the results to the report. */
    bool (*gather)(session *work, cJSON *report);
    void (*print)(const cJSON *report);
};

extern const subcommand run_subcommand, bench_subcommand, compare_subcommand, inspect_subcommand,
    backends_subcommand;

#endif
