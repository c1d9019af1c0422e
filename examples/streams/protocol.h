/* What the two processes say to each other over a socket. No pixel passes through it.
 *
 *     consumer   the frame_format that it wants
 *     producer   for each slot of the ring: a frame_notice, with the slot's memfd
 *   and then, for each frame:
 *     producer   a frame_notice, with an eventfd that it will signal when the slot is filled
 *     consumer   the same notice, with a fence that will signal when the slot may be filled again
 *   and at last:
 *     producer   a frame_notice that says `finished`
 */
#ifndef STREAMS_PROTOCOL_H
#define STREAMS_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>

enum { STREAMS = 4, SLOTS = 8 };

typedef struct frame_format {
    size_t rows;
    size_t row_bytes;
    size_t row_stride;
} frame_format;

typedef struct frame_notice {
    size_t number;
    size_t stream;
    size_t slot;
    bool finished;
} frame_notice;

/* A descriptor of -1 is none. Both return false if the other process has gone. */
bool send_message(int channel, const void *message, size_t length, int descriptor);
bool receive_message(int channel, void *message, size_t length, int *descriptor);

/* The two sides. Each returns whether it saw every frame through, and prints its own failures. */
bool produce(int channel, const char *frames_path);
bool consume(int channel, const char *model_path, const char *results_path);

#endif
