/* Where a frame goes in an input, and the way back. */
#include "placement.h"

#include <math.h>

static void narrow(float *start, float *end, double length) {
    double margin = (*end - *start - length) / 2;
    *start = (float)(*start + margin);
    *end = (float)(*end - margin);
}

static void pad(float *start, float *end, double length, bool is_centred) {
    float whole = fmaxf((float)round(length), 1);
    *start = is_centred ? floorf((*end - whole) / 2) : 0;
    *end = *start + whole;
}

pnn_placement pnn_place_region(pnn_box region, int32_t width, int32_t height, pnn_fit fit) {
    pnn_placement placed = {region, {0, 0, (float)width, (float)height}, width, height};
    double proportion = ((double)region.right - region.left) / ((double)region.bottom - region.top);
    bool is_wider = proportion * height > width, is_centred = fit == PNN_FIT_LETTERBOX;
    pnn_box *from = &placed.in_frame, *to = &placed.in_input;
    if (fit == PNN_FIT_STRETCH) return placed;
    if (fit == PNN_FIT_CROP && is_wider)
        narrow(&from->left, &from->right, ((double)region.bottom - region.top) * width / height);
    else if (fit == PNN_FIT_CROP)
        narrow(&from->top, &from->bottom, ((double)region.right - region.left) * height / width);
    else if (is_wider)
        pad(&to->top, &to->bottom, width / proportion, is_centred);
    else
        pad(&to->left, &to->right, height * proportion, is_centred);
    return placed;
}

static float map(float at, float start, float end, float new_start, float new_end) {
    return new_start + fminf(fmaxf((at - start) / (end - start), 0), 1) * (new_end - new_start);
}

pnn_box pnn_box_in_frame(const pnn_placement *placement, pnn_box in_input) {
    pnn_box from = placement->in_input, to = placement->in_frame;
    return (pnn_box){map(in_input.left, from.left, from.right, to.left, to.right),
                     map(in_input.top, from.top, from.bottom, to.top, to.bottom),
                     map(in_input.right, from.left, from.right, to.left, to.right),
                     map(in_input.bottom, from.top, from.bottom, to.top, to.bottom)};
}
