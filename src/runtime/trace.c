/* A profile in the Chrome trace event format: one complete event for each step. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/context.h"

/* The length of the UTF-8 character at `text`, or 0 if it is not well formed. mbrtowc would follow
 * the caller's locale. */
static int character_length(const unsigned char *text) {
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80) return 1;
    if (*text < 0xc0 || *text >= 0xf8) return 0;
    int length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if (text[i] >> 6 != 2) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* Names may hold any bytes. One that is not part of a character is shown as \xNN. */
static void write_string(FILE *file, const char *text) {
    (void)fputc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        int length = character_length(next);
        if (length == 0)
            (void)fprintf(file, "\\\\x%02x", *next);
        else if (*next < ' ' || *next == 0x7f || *next == '"' || *next == '\\')
            (void)fprintf(file, "\\u%04x", *next);
        else
            (void)fwrite(next, 1, (size_t)length, file);
        next += length ? length : 1;
    }
    (void)fputc('"', file);
}

/* Times are in microseconds. They are written as integers, since %f would follow the locale. */
static void write_time(FILE *file, const char *key, uint64_t ns) {
    (void)fprintf(file, ", \"%s\": %" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void write_event(FILE *file, const pnn_step_info *step, pnn_step_time time) {
    (void)fputs("{\"name\": ", file);
    write_string(file, step->name);
    (void)fputs(", \"cat\": ", file);
    write_string(file, step->backend ? step->backend : "runtime");
    write_time(file, "ts", time.start_ns);
    write_time(file, "dur", time.duration_ns);
    (void)fprintf(file,
                  ", \"ph\": \"X\", \"pid\": %d, \"tid\": %d, \"args\": {\"shape\": \"%s\", "
                  "\"multiply_adds\": %" PRIu64 ", \"nodes\": [",
                  (int)getpid(), (int)getpid(), pnn_shape_text(&step->shape).text,
                  step->multiply_adds);
    for (size_t i = 0; i < step->node_count; i++) {
        (void)fprintf(file, "%s{\"index\": %zu, \"origin\": ", i ? ", " : "",
                      step->nodes[i]->origin_index);
        write_string(file, step->nodes[i]->origin);
        (void)fputc('}', file);
    }
    (void)fputs("]}}", file);
}

static void write_events(const void *source, FILE *file) {
    const pnn_context *context = source;
    const pnn_step_time *times = pnn_context_profile(context);
    const pnn_plan_info *plan = &context->instances[0]->plan->info;
    (void)fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [", file);
    /* The steps that a stopped run never reached still have an earlier run's times, or none. */
    for (size_t i = 0; i < plan->step_count && times[i].start_ns >= (i ? times[i - 1].start_ns : 1);
         i++) {
        (void)fputs(i ? ",\n" : "\n", file);
        write_event(file, plan->steps[i], times[i]);
    }
    (void)fputs("\n]}\n", file);
}

static pnn_status write_trace(const pnn_context *context, const char *path, pnn_error *error) {
    if (!path || !pnn_context_profile(context))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "a trace needs a path, and a context that profiles and has run");
    return pnn_write_file(path, (pnn_contents){write_events, context}, error);
}

pnn_status pnn_context_write_trace(pnn_context *context, const char *path, pnn_error *error) {
    PNN_TRY(pnn_context_enter(context, error));
    pnn_status status = write_trace(context, path, error);
    pnn_context_leave(context);
    return status;
}
