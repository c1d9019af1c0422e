/* Stands for a camera: it owns the ring, and announces each frame before it has the pixels. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol.h"

typedef struct ring_slot {
    char *pixels;
    int release_fence; /* Of the last frame that lay here, or -1. */
} ring_slot;

static bool share_slot(int channel, size_t index, size_t bytes, ring_slot *slot) {
    /* The seal promises the consumer that its mapping will stay valid. */
    int memory = memfd_create("frame", MFD_ALLOW_SEALING);
    if (memory < 0 || ftruncate(memory, (off_t)bytes) != 0 ||
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        err(1, "cannot make a memfd");
    slot->pixels = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (slot->pixels == MAP_FAILED) err(1, "cannot map a memfd");
    memset(slot->pixels, 0xa5, bytes); /* A camera leaves junk between its rows. */
    slot->release_fence = -1;
    bool sent = send_message(channel, &(frame_notice){.slot = index}, sizeof(frame_notice), memory);
    close(memory);
    return sent;
}

/* Watches the socket too, because a fence never signals if its process dies. */
static bool wait_until_free(int channel, const ring_slot *slot) {
    if (slot->release_fence < 0) return true;
    struct pollfd watched[] = {{slot->release_fence, POLLIN, 0}, {channel, 0, 0}};
    if (poll(watched, 2, -1) < 0) err(1, "poll");
    close(slot->release_fence);
    return watched[0].revents & POLLIN;
}

static bool has_more(FILE *frames, const char *path) {
    int next = getc(frames);
    if (ferror(frames)) err(1, "%s", path);
    return next != EOF && ungetc(next, frames) != EOF;
}

bool produce(int channel, const char *frames_path) {
    frame_format format;
    int none;
    if (!receive_message(channel, &format, sizeof format, &none)) return false;
    ring_slot ring[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        if (!share_slot(channel, i, format.rows * format.row_stride, &ring[i])) return false;

    FILE *frames = fopen(frames_path, "rb");
    if (!frames) err(1, "%s", frames_path);
    bool connected = true;
    for (size_t number = 0; connected && has_more(frames, frames_path); number++) {
        frame_notice notice = {number, number % STREAMS, number % SLOTS, false};
        ring_slot *slot = &ring[notice.slot];
        int filled = eventfd(0, 0);
        if (filled < 0) err(1, "eventfd");
        connected = wait_until_free(channel, slot) &&
                    send_message(channel, &notice, sizeof notice, filled) &&
                    receive_message(channel, &notice, sizeof notice, &slot->release_fence);

        /* By now the run is in the consumer's queue, waiting for these pixels. */
        for (size_t row = 0; connected && row < format.rows; row++)
            if (fread(slot->pixels + row * format.row_stride, format.row_bytes, 1, frames) != 1)
                errx(1, "%s ends inside frame %zu; a frame has %zu bytes", frames_path, number,
                     format.rows * format.row_bytes);
        if (eventfd_write(filled, 1) != 0) err(1, "eventfd_write");
        close(filled);
    }
    fclose(frames);
    return send_message(channel, &(frame_notice){.finished = true}, sizeof(frame_notice), -1);
}
