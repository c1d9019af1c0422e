#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "subcommands.h"

enum { EXIT_USAGE = 2 };

static void print_version(const options *chosen) {
    if (!chosen->json) {
        say("pinnace %s", pnn_version());
        return;
    }
    cJSON *report = cJSON_CreateObject();
    json_add_text(report, "version", pnn_version());
    json_print(report);
    cJSON_Delete(report);
}

static bool perform(const options *chosen) {
    const subcommand *task = chosen->subcommand;
    session work = {0};
    cJSON *report = cJSON_CreateObject();
    if (chosen->model) json_add_text(report, "model", chosen->model);
    bool done = (!chosen->model || session_load(&work, chosen)) && task->gather(&work, report);
    if ((done || work.has_findings) && !work.folder) {
        (chosen->json ? json_print : task->print)(report);
    }
    cJSON_Delete(report);
    session_close(&work);
    return done;
}

static bool dispatch(const options *chosen) {
    if (chosen->help) {
        print_help(chosen->subcommand);
    } else if (chosen->version) {
        print_version(chosen);
    } else if (!perform(chosen)) {
        return false;
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail("cannot write to standard output");
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    json_start();
    options chosen;
    int status = EXIT_USAGE;
    if (options_parse(argc, argv, &chosen))
        status = dispatch(&chosen) ? EXIT_SUCCESS : EXIT_FAILURE;
    options_free(&chosen);
    return status;
}
