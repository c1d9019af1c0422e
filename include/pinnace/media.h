/* From a camera's frame to a model's input. Link with -lpinnace-media.
 *
 * The rules at the top of pinnace.h hold here too.
 */
#ifndef PINNACE_MEDIA_H
#define PINNACE_MEDIA_H

#include <pinnace/metadata.h>
#include <pinnace/pinnace.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every sample is one byte. Chroma's sizes are half of the frame's, rounded up. */
typedef enum pnn_pixel_format {
    PNN_PIXELS_NV12 = 1, /* A plane of Y, and one of U and V in turn at half of both sizes. */
    PNN_PIXELS_I420 = 2, /* Planes of Y, U and V, the last two at half the width and height. */
    PNN_PIXELS_YUYV = 3, /* One plane, with Y, U, Y, V for every two pixels. Also called YUY2. */
    PNN_PIXELS_RGB = 4,
    PNN_PIXELS_BGR = 5,
    PNN_PIXELS_GREY = 6
} pnn_pixel_format;

typedef enum pnn_color_matrix {
    PNN_MATRIX_BT601 = 0, /* Of webcams, JPEG and standard definition. */
    PNN_MATRIX_BT709 = 1, /* Of high definition. */
    PNN_MATRIX_BT2020 = 2
} pnn_color_matrix;

typedef enum pnn_color_range {
    PNN_RANGE_DEFAULT = 0, /* Limited for YUV, and full for the rest. */
    PNN_RANGE_LIMITED = 1, /* From 16 to 235, and for chroma to 240. */
    PNN_RANGE_FULL = 2
} pnn_color_range;

#define PNN_MAX_FRAME_SIDE 32767

typedef struct pnn_frame {
    size_t size;
    pnn_pixel_format format;
    int32_t width;
    int32_t height;
    /* A later plane that is NULL follows the one before it, as in V4L2's single buffers. */
    const void *planes[3];
    /* Bytes from one row to the next. The default for the first is a row's length, and for the
     * others what the first implies: the same in NV12, and half in I420. */
    size_t strides[3];
    pnn_color_matrix matrix;
    pnn_color_range range;
} pnn_frame;

/* What to do when a frame's proportions are not the input's. */
typedef enum pnn_fit {
    PNN_FIT_STRETCH = 0,
    PNN_FIT_CROP = 1,            /* Leave out the same from two opposite sides. */
    PNN_FIT_LETTERBOX = 2,       /* Pad two opposite sides. */
    PNN_FIT_LETTERBOX_CORNER = 3 /* Pad only the right or the bottom, as YOLOX was trained. */
} pnn_fit;

typedef enum pnn_layout {
    PNN_LAYOUT_DEFAULT = 0, /* By the input's shape. If both would fit, the channels are last. */
    PNN_CHANNELS_LAST = 1,
    PNN_CHANNELS_FIRST = 2
} pnn_layout;

/* An element is (pixel - mean) / deviation, quantised if the input is. With neither a mean nor a
 * deviation from anywhere:
 *
 *     uint8, and wider integers that are not quantised    the pixel, as it is stored
 *     int8                                                the pixel - 128, as it is stored
 *     the rest                                            the pixel / 255
 */
typedef struct pnn_converter_options {
    size_t size;
    pnn_fit fit;
    pnn_layout layout;
    bool blue_first; /* The model wants BGR. */
    uint8_t padding; /* The pixel that fills a letterbox's bars, in every channel. */
    /* Each has one number for all channels, or one for each in the model's order. If only one of
     * them is given, the mean is 0 or the deviation 255. */
    const float *mean;
    size_t mean_count;
    const float *deviation;
    size_t deviation_count;
    /* Supplies whichever of the two is not given. Where it alone does, and an 8-bit input's
     * quantisation undoes it to within one step, the pixels are stored as if there were none. */
    const pnn_port_metadata *metadata;
} pnn_converter_options;

/* Holds all the memory that converting needs. One call at a time. */
typedef struct pnn_converter pnn_converter;

/* For frames of the format and size of `frame`, whose planes are not read. The input has 1 or 3
 * channels, and a batch of 1 or none. Where its height or width is open, it takes the frame's. */
PNN_API PNN_CHECKED pnn_status pnn_converter_create(const pnn_frame *frame,
                                                    const pnn_tensor_info *input,
                                                    const pnn_converter_options *options,
                                                    pnn_converter **converter, pnn_error *error);
PNN_API void pnn_converter_release(pnn_converter *converter);

typedef struct pnn_converter_info {
    pnn_shape shape; /* Of the tensor that it writes, */
    size_t length;   /* and its bytes. */
    int32_t width;
    int32_t height;
    int32_t channels;
    pnn_layout layout;
    float mean[3];
    float deviation[3];
    bool is_real; /* Those give real numbers, which are then quantised, rather than stored ones. */
    /* Converting a whole frame of full range would only copy it. Bind its plane instead, with its
     * stride as `row_stride`. */
    bool is_identity;
} pnn_converter_info;

/* It lives as long as the converter. */
PNN_API const pnn_converter_info *pnn_converter_describe(const pnn_converter *converter);

/* Pixel 0 lies between the coordinates 0 and 1. */
typedef struct pnn_box {
    float left;
    float top;
    float right;
    float bottom;
} pnn_box;

/* The same part of the picture, in the pixels of each. */
typedef struct pnn_placement {
    pnn_box in_frame;
    pnn_box in_input;
    int32_t input_width;
    int32_t input_height;
} pnn_placement;

/* Fills `tensor`, which has `length` bytes, from the frame or from a `region` inside it. A pixel is
 * the mean of the area that it covers, or bilinear where the picture grows. `region` and
 * `placement` may be NULL. This makes no allocation, lock or system call, and reads no row's
 * padding. */
PNN_API PNN_CHECKED pnn_status pnn_convert(pnn_converter *converter, const pnn_frame *frame,
                                           const pnn_box *region, void *tensor, size_t length,
                                           pnn_placement *placement, pnn_error *error);

/* From the input's pixels back to the frame's, cut to the part that the model saw. */
PNN_API pnn_box pnn_box_in_frame(const pnn_placement *placement, pnn_box in_input);

#ifdef __cplusplus
}
#endif
#endif
