#include "draw.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_easy_font.h>
#pragma GCC diagnostic pop

#include "names.h"

enum { TEXT_HEIGHT = 12, TEXT_MARGIN = 2, LONGEST_CAPTION = 60 };

typedef struct color {
    uint8_t channels[3];
} color;

/* Hues a golden angle apart, so that neighbouring classes differ. Black text shows on them all. */
static color color_of(size_t class_index) {
    double hue = fmod(0.5 + (double)class_index * 0.381966, 1);
    color result;
    for (int channel = 0; channel < 3; channel++) {
        double nearness = fabs(fmod(6 * hue + 6 - 2 * channel, 6) - 3) - 1;
        result.channels[channel] = (uint8_t)(110 + 145 * fmin(fmax(nearness, 0), 1));
    }
    return result;
}

/* Lines and letters grow with the picture. */
static float scale_of(const picture *canvas) {
    return fmaxf(roundf(sqrtf((float)canvas->width * (float)canvas->height) / 270), 1);
}

static void fill(const picture *canvas, pnn_box box, color paint) {
    int right = (int)fminf(roundf(box.right), (float)canvas->width);
    int bottom = (int)fminf(roundf(box.bottom), (float)canvas->height);
    for (int y = (int)fmaxf(roundf(box.top), 0); y < bottom; y++) {
        for (int x = (int)fmaxf(roundf(box.left), 0); x < right; x++) {
            memcpy(picture_at(canvas, x, y), paint.channels, sizeof paint.channels);
        }
    }
}

/* The font has only ASCII, so accents are dropped and the rest becomes "?". */
static short_text in_font(const char *text) {
    short_text result = {""};
    iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
    if ((intptr_t)converter == -1) return result;
    iconv(converter, &(char *){(char *)text}, &(size_t){strlen(text)}, &(char *){result.text},
          &(size_t){LONGEST_CAPTION});
    iconv_close(converter);
    for (char *at = result.text; *at; at++) {
        if (*at < ' ' || *at > '~') *at = '?';
    }
    return result;
}

/* Those that have been drawn. There is room for all. */
typedef struct captions {
    pnn_box *places;
    size_t count;
} captions;

static pnn_box find_room(const captions *earlier, pnn_box place) {
    for (size_t index = 0; index < earlier->count;) {
        pnn_box other = earlier->places[index++];
        if (place.left >= other.right || place.right <= other.left || place.top >= other.bottom ||
            place.bottom <= other.top) {
            continue;
        }
        place = (pnn_box){place.left, other.bottom, place.right,
                          other.bottom + place.bottom - place.top};
        index = 0;
    }
    return place;
}

/* A class's name and a share, with its corner at (x, y) or as near as there is room. */
static void caption(const picture *canvas, captions *earlier, float x, float y, const cJSON *item,
                    double share) {
    typedef struct vertex {
        float x, y, z;
        uint8_t color[4];
    } vertex;
    char *name = names_text(item), *text = format("%s: %.0f%%", in_font(name).text, 100 * share);
    float scale = scale_of(canvas);
    float width = (float)(stb_easy_font_width(text) + 2 * TEXT_MARGIN) * scale;
    x = roundf(fmaxf(fminf(x, (float)canvas->width - width), 0));
    y = roundf(fmaxf(y, 0));
    pnn_box place = find_room(earlier, (pnn_box){x, y, x + width, y + TEXT_HEIGHT * scale});
    earlier->places[earlier->count++] = place;
    y = place.top;
    fill(canvas, place, color_of((size_t)json_number(item, "index")));
    size_t room = 64 * strlen(text);
    vertex *corners = new_array(room, sizeof *corners);
    size_t strokes = (size_t)stb_easy_font_print(TEXT_MARGIN, TEXT_MARGIN, text, NULL, corners,
                                                 (int)(room * sizeof *corners));
    for (const vertex *at = corners; at < corners + 4 * strokes; at += 4) {
        fill(canvas,
             (pnn_box){x + at[0].x * scale, y + at[0].y * scale, x + at[2].x * scale,
                       y + at[2].y * scale},
             (color){{0}});
    }
    free(corners);
    free(text);
    free(name);
}

static pnn_box box_of(const cJSON *item) {
    return (pnn_box){(float)json_number(item, "left"), (float)json_number(item, "top"),
                     (float)json_number(item, "right"), (float)json_number(item, "bottom")};
}

/* The captions go over all the lines. */
static void draw_boxes(const picture *canvas, captions *earlier, const cJSON *boxes) {
    float scale = scale_of(canvas), line = 2 * scale;
    for (const cJSON *item = boxes->child; item; item = item->next) {
        pnn_box box = box_of(item);
        color paint = color_of((size_t)json_number(item, "index"));
        fill(canvas, (pnn_box){box.left, box.top, box.right, box.top + line}, paint);
        fill(canvas, (pnn_box){box.left, box.bottom - line, box.right, box.bottom}, paint);
        fill(canvas, (pnn_box){box.left, box.top, box.left + line, box.bottom}, paint);
        fill(canvas, (pnn_box){box.right - line, box.top, box.right, box.bottom}, paint);
    }
    for (const cJSON *item = boxes->child; item; item = item->next) {
        pnn_box box = box_of(item);
        caption(canvas, earlier, box.left, box.top - TEXT_HEIGHT * scale, item,
                json_number(item, "score"));
    }
}

/* Class 0 is the background, and is left as it is. */
static void draw_mask(const picture *canvas, captions *earlier, const mask *source,
                      const pnn_placement *placement, const cJSON *regions) {
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            size_t class_index = mask_class_at(source, placement, (float)x + 0.5F, (float)y + 0.5F);
            if (!class_index) continue;
            color paint = color_of(class_index);
            uint8_t *pixel = picture_at(canvas, x, y);
            for (int channel = 0; channel < 3; channel++) {
                pixel[channel] = (uint8_t)((pixel[channel] + paint.channels[channel]) / 2);
            }
        }
    }
    for (const cJSON *item = regions->child; item; item = item->next) {
        if (json_number(item, "index") == 0 || json_number(item, "share") < 0.005) continue;
        caption(canvas, earlier, 0, 0, item, json_number(item, "share"));
    }
}

bool draw_findings(const session *work, const mask *regions, const char *path, cJSON *report) {
    const cJSON *boxes = json_item(report, "boxes");
    if (!work->shown.input) return fail("--draw needs a picture among the inputs");
    if (!boxes && !regions) {
        return fail("--draw needs an SSD's boxes, or a mask such as [1,height,width,classes], and "
                    "the model gives neither");
    }
    picture canvas = work->shown.source;
    size_t bytes = 3 * (size_t)canvas.width * (size_t)canvas.height;
    canvas.pixels = memcpy(must(malloc(bytes)), canvas.pixels, bytes);
    const cJSON *items = boxes ? boxes : json_item(report, "regions");
    captions drawn = {new_array((size_t)cJSON_GetArraySize(items), sizeof(pnn_box)), 0};
    if (boxes) {
        draw_boxes(&canvas, &drawn, items);
    } else {
        draw_mask(&canvas, &drawn, regions, &work->shown.placement, items);
    }
    free(drawn.places);
    json_add_text(report, "drawing", path);
    bool written = picture_write(&canvas, path);
    picture_free(&canvas);
    return written;
}
