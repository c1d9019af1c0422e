/* arg_max and arg_min. As in reduce.c, a vector is loaded whole if it ends inside the tensor. */
#include "backends/cpu/kernels/reducing.h"

/* In each lane, the best element so far and where it first came. */
typedef struct leaders {
    vint values;
    vint places;
} leaders;

PNN_INLINE leaders challenge(leaders best, vint values, vint places, const size_t size) {
    vint wins = size == FLOAT_SIZE ? (vfloat)values > (vfloat)best.values : values > best.values;
    /* Places only rise, so the later one is the larger. */
    return (leaders){combine(best.values, values, size, false),
                     max_ints(best.places, wins & places)};
}

/* Each lane is one output. */
PNN_INLINE vint search_columns(const pnn_strip strip, size_t first, pnn_lattice_axis run,
                               int32_t ordering, const size_t size) {
    leaders best = {identity(size, false), splat_int(0)};
    vint places = splat_int(0);
    for (size_t i = 0; i < run.size; i++, first += run.stride, places += 1) {
        vint values = load_elements(strip.input, first, strip.readable - first, size);
        best = challenge(best, values ^ ordering, places, size);
    }
    return best.places;
}

PNN_INLINE int32_t search_row(const pnn_strip strip, size_t first, size_t length, int32_t ordering,
                              const size_t size) {
    leaders best = {identity(size, false), splat_int(0)};
    vuint places = (vuint)number_lanes();
    size_t i = 0;
    for (; i + VECTOR <= length; i += VECTOR, places += LANES)
        best = challenge(best, load_elements(strip.input, first + i, VECTOR, size) ^ ordering,
                         (vint)places, size);
    if (i < length) {
        vint values = load_elements(strip.input, first + i, strip.readable - first - i, size);
        best = challenge(best, keep_lanes(values ^ ordering, length - i, identity(size, false)),
                         (vint)places, size);
    }
    vint peak = combine_lanes(best.values, size, false);
    vint ties = size == FLOAT_SIZE ? (vfloat)best.values == (vfloat)peak : best.values == peak;
    vint negated = choose_ints(ties, -best.places, splat_int(INT32_MIN));
    return -combine_lanes(negated, BYTE_SIZE, false)[0];
}

PNN_INLINE void find_extreme(const pnn_reducing *reducing, const pnn_strip strip,
                             const size_t size) {
    int32_t ordering = ordering_of(reducing);
    pnn_lattice_axis run = reducing->run;
    int32_t places[PNN_MAX_STRIP] = {0};
    if (run.stride == 1) {
        for (size_t i = 0; i < strip.width; i++)
            places[i] = search_row(strip, i * reducing->spacing, run.size, ordering, size);
    } else {
        for (size_t c = 0; c < strip.width; c += VECTOR)
            store_ints(places + c, search_columns(strip, c, run, ordering, size));
    }
    if (reducing->output_size == sizeof *places)
        memcpy(strip.output, places, strip.width * sizeof *places);
    else
        for (size_t i = 0; i < strip.width; i++) ((int64_t *)strip.output)[i] = places[i];
}

void KERNEL(find_extreme)(const pnn_reducing *reducing, const pnn_strip *strip) {
    if (reducing->size == FLOAT_SIZE)
        find_extreme(reducing, *strip, FLOAT_SIZE);
    else if (reducing->size == INT16_SIZE)
        find_extreme(reducing, *strip, INT16_SIZE);
    else
        find_extreme(reducing, *strip, BYTE_SIZE);
}
