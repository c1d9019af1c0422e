/* From a model's outputs to classes, boxes and their names. Link with -lpinnace-media.
 *
 * The rules at the top of pinnace.h hold here too. Only making labels allocates.
 */
#ifndef PINNACE_RESULTS_H
#define PINNACE_RESULTS_H

#include <pinnace/media.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Elements -------------------------------------------------------------------------------- */

/* One element, as it is stored. A complex one reads as its magnitude, and an int4 as NaN. Writing
 * rounds to the nearest value that the type has. */
PNN_API double pnn_element_read(pnn_type type, const void *data, size_t index);
PNN_API void pnn_element_write(pnn_type type, void *data, size_t index, double value);

/* The real number that an element of a tensor of this shape stands for, after quantisation. */
PNN_API double pnn_element_real(const pnn_tensor_info *info, const pnn_shape *shape,
                                const void *data, size_t index);

/* ---- Labels: the names of classes. Immutable. ------------------------------------------------ */

typedef struct pnn_labels pnn_labels;

/* Takes a label file's bytes: one name a line, each perhaps after its index, with any line ends, in
 * UTF-8 or, after a byte order mark, UTF-16. docs/media.md has the rules. */
PNN_API PNN_CHECKED pnn_status pnn_labels_create(const void *text, size_t length,
                                                 pnn_labels **labels, pnn_error *error);

/* Takes those that the model carries for an output. With none, it succeeds and gives NULL. */
PNN_API PNN_CHECKED pnn_status pnn_labels_of_output(const pnn_model *model, size_t entry,
                                                    const char *output, pnn_labels **labels,
                                                    pnn_error *error);
PNN_API void pnn_labels_release(pnn_labels *labels);

/* The functions below take NULL as no labels. */
PNN_API size_t pnn_labels_count(const pnn_labels *labels);

typedef enum pnn_label_match {
    PNN_LABELS_DIFFER = 0,
    PNN_LABELS_MATCH = 1,
    PNN_LABELS_ONE_MORE = 2, /* The first is taken for a background row, and left out. */
    PNN_LABELS_ONE_FEWER = 3 /* Class 0 is called "background". */
} pnn_label_match;

PNN_API pnn_label_match pnn_labels_match(const pnn_labels *labels, size_t class_count);

/* NULL if the class has no name, or the labels differ. It lives as long as they do. */
PNN_API const char *pnn_labels_name(const pnn_labels *labels, size_t class_count, size_t index);

/* ---- Classes and boxes ----------------------------------------------------------------------- */

typedef struct pnn_finding {
    size_t index; /* Of the class. */
    double score;
    pnn_box box; /* Zeros for a classifier. */
} pnn_finding;

/* For scores shaped [classes], [rows, 1, ..., classes] or [rows, classes, 1, 1], the number of
 * classes. Otherwise 0. */
PNN_API size_t pnn_class_count(const pnn_shape *shape);

/* Gives the best `capacity` classes of one row, and returns how many there were. The best is first,
 * NaN is last, and ties are in the order of the classes. */
PNN_API size_t pnn_top_classes(const pnn_tensor_info *info, const pnn_shape *shape,
                               const void *scores, size_t row, pnn_finding *findings,
                               size_t capacity);

/* Which of an entry point's outputs are an SSD's. */
typedef struct pnn_detector {
    size_t boxes;
    size_t classes;
    size_t scores;
    size_t count;
    size_t class_count;
    size_t most_boxes;
} pnn_detector;

/* Whether the entry point gives what TFLite_Detection_PostProcess computes, in any order. */
PNN_API bool pnn_find_detector(const pnn_entry_info *entry, pnn_detector *detector);

/* Gives up to `capacity` of a run's boxes that score at least `threshold`, in the frame's pixels,
 * and returns how many. `outputs` is as in the run's report. */
PNN_API size_t pnn_read_boxes(const pnn_detector *detector, const void *const *outputs,
                              const pnn_placement *placement, double threshold,
                              pnn_finding *findings, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
