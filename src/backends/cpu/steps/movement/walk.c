/* Slices, transposes, repeats and the other walks. Their innermost dense bytes are a run, and two
 * more axes make a grid of runs. A unit of work is a tile of one such grid. */
#include "ops/movement/walk.h"

#include "backends/cpu/cpu.h"

/* Of a transposing tile, so that both its sides are whole cache lines. */
enum { TILE_SIDE_BYTES = 128 };

typedef struct loop {
    size_t size;
    ptrdiff_t from; /* Strides, in bytes. */
    ptrdiff_t to;
} loop;

typedef struct walk_step {
    void (*copy_grid)(const pnn_grid *grid, const char *from, char *to);
    size_t offset;
    pnn_grid tile;
    size_t rows;
    size_t columns;
    size_t rank;
    /* From the inside: over the tiles' columns, their rows, and then the other axes. */
    loop loops[PNN_MAX_WALK_AXES];
} walk_step;

/* The walk is one run, and a unit is a byte. */
static pnn_status copy_bytes(const pnn_task *task, pnn_error *error) {
    (void)error;
    size_t offset = *(const size_t *)task->config;
    memcpy((char *)task->slots[1] + task->begin,
           (const char *)task->slots[0] + offset + task->begin, task->end - task->begin);
    return PNN_OK;
}

static pnn_status copy_tiles(const pnn_task *task, pnn_error *error) {
    (void)error;
    const walk_step *step = task->config;
    for (size_t unit = task->begin; unit < task->end; unit++) {
        pnn_grid tile = step->tile;
        ptrdiff_t from = (ptrdiff_t)step->offset;
        ptrdiff_t to = 0;
        for (size_t i = 0, rest = unit; rest > 0; rest /= step->loops[i++].size) {
            size_t position = rest % step->loops[i].size;
            from += (ptrdiff_t)position * step->loops[i].from;
            to += (ptrdiff_t)position * step->loops[i].to;
            if (i == 0)
                tile.columns = pnn_min(tile.columns, step->columns - position * tile.columns);
            if (i == 1) tile.rows = pnn_min(tile.rows, step->rows - position * tile.rows);
        }
        step->copy_grid(&tile, (const char *)task->slots[0] + from, (char *)task->slots[1] + to);
    }
    return PNN_OK;
}

/* Turns the walk's axes into loops, from the inside, and returns the length of a run. */
static size_t find_loops(const pnn_walk *walk, size_t element_bytes, walk_step *step) {
    int axis = walk->rank - 1;
    size_t run_bytes = element_bytes;
    if (axis >= 0 && walk->strides[axis] == 1) run_bytes *= walk->sizes[axis--];
    step->loops[0] = step->loops[1] = (loop){.size = 1};
    for (size_t written = run_bytes; axis >= 0; written *= walk->sizes[axis--])
        step->loops[step->rank++] =
            (loop){walk->sizes[axis], (ptrdiff_t)(walk->strides[axis] * element_bytes),
                   (ptrdiff_t)written};
    return run_bytes;
}

/* If the runs are short, and an outer loop reads their neighbours, makes that the second. */
static bool bring_in_neighbours(walk_step *step, size_t run_bytes) {
    if (run_bytes >= TILE_SIDE_BYTES) return false;
    for (size_t i = 1; i < step->rank; i++) {
        loop found = step->loops[i];
        if (found.from != (ptrdiff_t)run_bytes) continue;
        memmove(&step->loops[2], &step->loops[1], (i - 1) * sizeof found);
        step->loops[1] = found;
        return true;
    }
    return false;
}

/* Makes the loop one over tiles with up to `most` positions, and returns how many those have. */
static size_t cut(loop *along, size_t most) {
    size_t side = pnn_min(pnn_max(most, 1), along->size);
    *along = (loop){pnn_divide_up(along->size, side), along->from * (ptrdiff_t)side,
                    along->to * (ptrdiff_t)side};
    return side;
}

static void cut_tiles(walk_step *step, size_t run_bytes) {
    bool transposes = bring_in_neighbours(step, run_bytes);
    loop *columns = &step->loops[0];
    loop *rows = &step->loops[1];
    step->columns = columns->size;
    step->rows = rows->size;
    step->tile = (pnn_grid){
        .run_bytes = run_bytes, .from = {rows->from, columns->from}, .to = {rows->to, columns->to}};
    size_t runs = PNN_MOVED_AT_ONCE / run_bytes;
    size_t least_rows = transposes ? pnn_min(rows->size, TILE_SIDE_BYTES / run_bytes) : 1;
    step->tile.columns = cut(columns, runs / least_rows);
    step->tile.rows = cut(rows, runs / step->tile.columns);
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_walk walk;
    PNN_TRY(pnn_node_walk(node, &walk, error));
    size_t element_bytes = pnn_type_size(pnn_output(node)->type);
    size_t bytes = pnn_tensor_bytes(pnn_node_output(node, 0));
    walk_step step = {.copy_grid = cpu->kernels->copy_grid, .offset = walk.offset * element_bytes};
    size_t run_bytes = find_loops(&walk, element_bytes, &step);
    pnn_step_spec spec = {.config = &step.offset,
                          .config_bytes = sizeof step.offset,
                          .units = bytes,
                          .cost_ns = pnn_moving_ns(bytes / run_bytes, run_bytes),
                          .execute = copy_bytes};
    if (step.rank > 0) {
        cut_tiles(&step, run_bytes);
        spec.config = &step;
        spec.config_bytes = sizeof step;
        spec.execute = copy_tiles;
        spec.units = 1;
        for (size_t i = 0; i < step.rank; i++) spec.units *= step.loops[i].size;
    }
    return pnn_cpu_add_step(cpu, node, 1, spec, error);
}

const pnn_cpu_op pnn_cpu_walk = {.handles = pnn_node_walks, .plan = plan};
