#include "batch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inputs.h"
#include "outputs.h"
#include "timing.h"

/* The bar is only for a terminal, and makes way for each line of results. */
static void erase_progress(void) {
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

static void show_progress(size_t done, size_t count, double elapsed_ms) {
    static const char bar[] = "##############################";
    enum { WIDTH = sizeof bar - 1 };
    if (!isatty(STDERR_FILENO)) return;
    fprintf(stderr, "\r[%-*.*s] %zu/%zu", WIDTH, (int)(done * WIDTH / count), bar, done, count);
    if (done)
        fprintf(stderr, ", %.0f s left", elapsed_ms / 1000 * (double)(count - done) / (double)done);
}

static bool make_parent(const char *path) {
    char *parent = format("%.*s", (int)(strrchr(path, '/') - path), path);
    bool made = !*parent || make_folder(parent);
    free(parent);
    return made;
}

/* `name` is the file's path within the folder, and its results take the same. */
static bool run_file(session *work, input_runner *run, const char *path, const char *name,
                     cJSON *report) {
    const options *chosen = work->options;
    char *folder = chosen->output_folder ? join_path(chosen->output_folder, name) : NULL;
    char *picture_name = format("%s.png", name);
    char *drawing = chosen->drawing ? join_path(chosen->drawing, picture_name) : NULL;
    bool done = inputs_read_from_folder(work, path, report) && (!drawing || make_parent(drawing)) &&
                session_check(work, pnn_context_reset(work->context, &work->error)) &&
                run(work, (destinations){folder, drawing}, report);
    free(drawing);
    free(picture_name);
    free(folder);
    return done;
}

static void print_result(const session *work, const char *path, const char *failure,
                         const cJSON *report) {
    if (work->options->json) {
        json_print_line(report);
    } else if (failure) {
        /* Most messages begin with the path themselves. */
        size_t length = strlen(path);
        if (strncmp(failure, path, length) == 0)
            failure += length + strspn(failure + length, ":, ");
        say("%s: failed: %s", path, failure);
    } else {
        char *gist = outputs_gist(report);
        say("%s: %s", path, gist);
        free(gist);
    }
    fflush(stdout);
}

static bool report_file(session *work, input_runner *run, const char *name) {
    char *path = join_path(work->folder, name);
    cJSON *report = cJSON_CreateObject();
    json_add_text(report, "file", path);
    hold_complaints();
    bool done = run_file(work, run, path, name, report);
    char *failure = take_complaint();
    json_add_text(report, "error", done ? NULL : failure);
    erase_progress();
    print_result(work, path, done ? NULL : failure, report);
    free(failure);
    cJSON_Delete(report);
    free(path);
    return done;
}

bool batch_run(session *work, input_runner *run) {
    path_list names;
    if (!list_files(work->folder, &names)) return false;
    size_t count = names.count, failed = 0;
    double start = now_ms();
    for (size_t index = 0; index < count && !ferror(stdout); index++) {
        show_progress(index, count, now_ms() - start);
        failed += !report_file(work, run, names.items[index]);
    }
    path_list_free(&names);
    if (!count) return fail("the folder %s has no files", work->folder);
    return !failed || fail("%zu of %zu files failed", failed, count);
}
