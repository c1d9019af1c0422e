#include "windows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audio.h"
#include "outputs.h"
#include "saving.h"

/* One of each for each output. */
typedef struct totals {
    size_t window_count;
    pnn_tensor_info *mean_infos;
    tensor *means;
    tensor *stacks; /* NULL if they are not wanted. */
} totals;

static bool start_total(totals *all, size_t index, const tensor *output) {
    pnn_tensor_info *info = &all->mean_infos[index];
    *info = (pnn_tensor_info){.name = output->info->name, .type = PNN_FLOAT64};
    all->means[index].info = info;
    if (!tensor_allocate(&all->means[index], &output->shape)) return false;
    if (!all->stacks) return true;
    if (output->shape.rank == PNN_MAX_RANK) {
        return fail("output \"%s\" has no room for an axis of windows", info->name);
    }
    pnn_shape stacked = {output->shape.rank + 1, {(int64_t)all->window_count}};
    memcpy(stacked.dims + 1, output->shape.dims, (size_t)output->shape.rank * sizeof(int64_t));
    all->stacks[index].info = output->info;
    return tensor_allocate(&all->stacks[index], &stacked);
}

static bool add_to_total(totals *all, size_t index, size_t window, const tensor *output) {
    tensor *mean = &all->means[index];
    if (window == 0 && !start_total(all, index, output)) return false;
    if (!shape_fits(&output->shape, &mean->shape)) {
        return fail("output \"%s\" is %s in one window and %s in another, so it has no mean",
                    output->info->name, shape_text(&mean->shape).text,
                    shape_text(&output->shape).text);
    }
    for (size_t at = 0; at < output->count; at++) {
        ((double *)mean->data)[at] += tensor_real(output, at) / (double)all->window_count;
    }
    if (all->stacks) {
        memcpy((char *)all->stacks[index].data + window * output->length, output->data,
               output->length);
    }
    return true;
}

static bool run_window(session *work, size_t window, totals *all, cJSON *item) {
    const recording *sound = &work->sound;
    double start = (double)(window * sound->hop);
    double end = fmin(start + (double)sound->input->count, (double)sound->count);
    cJSON_AddNumberToObject(item, "start", start / sound->rate);
    cJSON_AddNumberToObject(item, "end", end / sound->rate);
    audio_fill_window(sound, window);
    if (!session_run(work) || !session_fetch_outputs(work)) return false;
    for (size_t index = 0; index < work->entry->output_count; index++) {
        if (!add_to_total(all, index, window, &work->outputs[index])) return false;
    }
    size_t top = work->options->top ? work->options->top : 1;
    return outputs_report(work, work->outputs, top, NULL, item);
}

bool windows_run(session *work, size_t top, const char *folder, cJSON *report) {
    size_t count = work->entry->output_count;
    totals all = {audio_window_count(&work->sound), new_array(count, sizeof *all.mean_infos),
                  new_array(count, sizeof(tensor)),
                  folder ? new_array(count, sizeof(tensor)) : NULL};
    cJSON *windows = cJSON_AddArrayToObject(report, "windows");
    bool done = true;
    for (size_t window = 0; done && window < all.window_count; window++) {
        done = run_window(work, window, &all, json_append(windows));
    }
    done = done && outputs_report(work, all.means, top, NULL, report) &&
           (!folder || saving_write(work, all.stacks, folder, report));
    tensors_free(all.means, count);
    tensors_free(all.stacks, folder ? count : 0);
    free(all.mean_infos);
    return done;
}

void windows_print(const cJSON *report) {
    const cJSON *first = json_first(report, "windows");
    for (const cJSON *window = first; window; window = window->next) {
        char *gist = outputs_gist(window);
        say_field(window == first ? "windows" : "", "%7.3f to %.3f s  %s",
                  json_number(window, "start"), json_number(window, "end"), gist);
        free(gist);
    }
    if (first) say_field("", "what follows is their mean");
}
