#include "onnx_origins.h"

#include "formats/onnx/lower.h"

const char *onnx_origin(size_t index) {
    for (const pnn_onnx_operator *const *family = pnn_onnx_families; *family; family++)
        for (const pnn_onnx_operator *row = *family; row->origin; row++)
            if (index-- == 0) return row->origin;
    return NULL;
}
