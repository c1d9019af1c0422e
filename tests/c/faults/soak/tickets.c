#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "soak.h"

enum { POISON = 0xff, OUTPUT_ALIGNMENT = 64 };

tally totals;

static void let_go(void *user) {
    ticket *self = user;
    if (--self->holders) return;
    if (self->is_mapped)
        munmap(self->memory, self->bytes);
    else
        free(self->memory);
    free(self);
    COUNT_UP(&totals.live_tickets, -1);
}

/* The buffer holds the ticket, so a `released` call that is early, lost or repeated shows. */
static pnn_buffer *import(ticket *self, int file, pnn_environment *environment) {
    pnn_buffer_options options = {sizeof options, environment, .released = let_go, .user = self};
    pnn_buffer *buffer;
    self->holders++;
    CHECK_OK(file < 0
                 ? pnn_buffer_import_memory(self->memory, self->bytes, &options, &buffer, why())
                 : pnn_buffer_import_descriptor(file, 0, 0, &options, &buffer, why()));
    COUNT_UP(&totals.imports, 1);
    return buffer;
}

static pnn_binding place(const ticket *self, pnn_buffer *buffer, size_t offset,
                         const array *values) {
    return BINDING(.data = buffer ? NULL : self->memory + offset, .length = values->length,
                   .shape = &values->shape, .buffer = buffer, .offset = buffer ? offset : 0);
}

ticket *new_ticket(const workload *work, history *past, pnn_request *request,
                   pnn_environment *environment, generator *random) {
    pnn_status unbound = pnn_request_unbind(request, why());
    if (unbound == PNN_BUSY) return NULL;
    CHECK_OK(unbound);
    const sample *given = &PICK(random, work->samples);
    size_t skew = one_in(random, 8);
    size_t offset = (given->input.length / OUTPUT_ALIGNMENT + 1) * OUTPUT_ALIGNMENT + skew;
    ticket *self = malloc(sizeof *self);
    CHECK(self);
    *self = (ticket){1,
                     work,
                     given,
                     past,
                     .bytes = offset + given->output.length,
                     .is_mapped = one_in(random, 3),
                     .excuses = 1U << PNN_OK | 1U << PNN_CANCELLED | 1U << PNN_SUPERSEDED};
    COUNT_UP(&totals.live_tickets, 1);
    int file = self->is_mapped ? new_memfd(self->bytes) : -1;
    self->memory = file < 0 ? malloc(self->bytes)
                            : mmap(NULL, self->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(self->memory && self->memory != MAP_FAILED);
    self->output = memset(self->memory + offset, POISON, given->output.length);
    memcpy(self->memory + skew, given->input.data, given->input.length);

    pnn_buffer *buffer = file >= 0 || one_in(random, 2) ? import(self, file, environment) : NULL;
    pnn_binding in = place(self, buffer, skew, &given->input);
    pnn_binding out = place(self, buffer, offset, &given->output);
    /* The island's imports are copies, which two runs must not bring up to date at once. */
    if (work->kind != ON_A_DEVICE && one_in(random, 4))
        in = place(self, given->buffer, 0, &given->input);
    CHECK_OK(pnn_request_bind_inputs(request, &in, 1, why()));
    CHECK_OK(pnn_request_bind_outputs(request, &out, 1, why()));
    pnn_buffer_release(buffer);
    if (file >= 0) close(file);
    return self;
}

pnn_run_options choose_limits(ticket *self, generator *random) {
    uint64_t span = UINT64_C(1) << random_between(random, 8, 25);
    pnn_run_options limits = {.size = sizeof limits, .timed = one_in(random, 2)};
    if (one_in(random, 10)) limits.deadline_ns = pnn_now_ns() + span;
    if (one_in(random, 10)) limits.start_deadline_ns = pnn_now_ns() + span;
    if (one_in(random, 10)) limits.timeout_ns = span;
    limits.loop_timeout_ns = UINT64_MAX;
    if (limits.deadline_ns) self->excuses |= 1U << PNN_DEADLINE_MISSED;
    if (limits.start_deadline_ns) self->excuses |= 1U << PNN_START_MISSED;
    if (limits.timeout_ns) self->excuses |= 1U << PNN_TIMED_OUT;
    return limits;
}

void expect_ending(ticket *self) {
    self->holders++;
    self->past->unended++;
    COUNT_UP(&totals.accepted, 1);
}

void expect_no_ending(ticket *self) {
    COUNT_UP(&totals.accepted, -1);
    self->past->unended--;
    CHECK(self->holders-- > 1 && self->endings++ == 0);
}

void end_ticket(void *user, pnn_status status, const char *message) {
    ticket *self = user;
    self->status = status;
    CHECK(self->endings++ == 0);
    if (!(self->excuses >> status & 1)) give_up(__FILE__, __LINE__, message);
    if (status == PNN_OK)
        CHECK(is_right(self->work, self->given, self->output, self->past->successes++));
    else
        CHECK(*message);
    COUNT_UP(&totals.endings[status], 1);
    self->past->unended--;
    let_go(self);
}

pnn_status await_ticket(const ticket *self, uint64_t deadline_ns) {
    pnn_status status = pnn_fence_wait(self->fence, deadline_ns, why());
    CHECK(status == PNN_PENDING ? pnn_now_ns() >= deadline_ns
                                : status == self->status && self->endings == 1);
    return status;
}

void release_ticket(ticket *self) {
    if (!self) return;
    pnn_fence_release(self->fence);
    let_go(self);
}
