#ifndef PINNACE_MEDIA_PLACEMENT_H
#define PINNACE_MEDIA_PLACEMENT_H

#include <pinnace/media.h>

/* Fits a region into an input. The result covers whole pixels of the input, and at least one. */
pnn_placement pnn_place_region(pnn_box region, int32_t width, int32_t height, pnn_fit fit);

#endif
