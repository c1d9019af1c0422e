#include "backends/cpu/cpu.h"

#include "backends/backends.h"
#include "backends/cpu/chain/chain.h"

#define ADDRESS(name) &pnn_cpu_##name,
static const pnn_cpu_op *const ops[] = {PNN_FOR_EACH_CPU_OP(ADDRESS)};

/* A plan knows more shapes and constants than preparing did, so it follows what was packed. */
static const pnn_cpu_op *find_op(const pnn_node *node, bool is_packed) {
    size_t input;
    if (is_packed && node->op->flags & PNN_OP_ELEMENTWISE ? pnn_node_packed(node) != NULL
                                                          : pnn_node_tabulate(node, &input, NULL))
        return &pnn_cpu_table;
    for (size_t i = 0; i < PNN_COUNT(ops); i++)
        if (ops[i]->handles(node)) return ops[i];
    return NULL;
}

/* Some processors take twice as long over the widest vectors, so those must be at least 80% as full
 * as narrower ones would be. And several kernels are slow unless they have one whole vector. */
static const pnn_kernels *kernels_for(const pnn_kernels *widest, const pnn_cpu_op *op,
                                      const pnn_node *node) {
    size_t width = widest->narrower && op->width ? op->width(node) : 0;
    if (width == 0) return widest;
    bool fills = width >= widest->lanes && 4 * pnn_round_up(width, widest->lanes) <=
                                               5 * pnn_round_up(width, widest->narrower->lanes);
    return fills ? widest : widest->narrower;
}

/* A device is its table of kernels. */
static pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **device,
                              pnn_error *error) {
    (void)allocator;
    const pnn_kernels *kernels = NULL;
    PNN_TRY(pnn_cpu_choose_kernels(argument, &kernels, error));
    *device = (void *)kernels;
    return PNN_OK;
}

static const char *describe(void *device) { return ((const pnn_kernels *)device)->name; }

static double measure_peak(void *device) {
    double best = 0;
    for (int round = 0; round < 20; round++) {
        uint64_t count = 30000000;
        uint64_t start = pnn_now_ns();
        ((const pnn_kernels *)device)->saturate_multipliers(&count);
        best = fmax(best, 1e9 * (double)count / (double)(pnn_now_ns() - start));
    }
    return best;
}

static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    const pnn_cpu_op *op = find_op(node, false);
    if (!op) return "no kernel for this operator";
    return op->claim ? op->claim(node) : NULL;
}

static pnn_status pack(void *device, const pnn_node *node, pnn_packer *packer, pnn_error *error) {
    const pnn_cpu_op *op = find_op(node, false);
    return op && op->pack ? op->pack(kernels_for(device, op, node), node, packer, error) : PNN_OK;
}

static size_t varying_bytes(const pnn_node *node) {
    size_t bytes = pnn_tensor_bytes(pnn_node_output(node, 0));
    for (size_t i = 0; i < pnn_node_input_count(node); i++) {
        const pnn_tensor *input = pnn_node_input(node, i);
        if (input && !input->is_constant) bytes = pnn_add_sizes(bytes, pnn_tensor_bytes(input));
    }
    return bytes;
}

/* The arena is at least as large as the largest node. Half of what this one leaves of that is
 * likely to be free. */
size_t pnn_cpu_scratch_allowance(const pnn_cpu_planner *cpu, const pnn_node *node) {
    size_t spare = cpu->largest_node_bytes - varying_bytes(node);
    return (spare / 2 + cpu->largest_node_bytes / 16) / pnn_planner_threads(cpu->planner);
}

pnn_status pnn_cpu_add_step(const pnn_cpu_planner *cpu, const pnn_node *node, size_t inputs,
                            pnn_step_spec spec, pnn_error *error) {
    return pnn_cpu_add_ordered_step(cpu, node, inputs, spec, (pnn_cpu_order){0}, error);
}

pnn_status pnn_cpu_add_ordered_step(const pnn_cpu_planner *cpu, const pnn_node *node, size_t inputs,
                                    pnn_step_spec spec, pnn_cpu_order order, pnn_error *error) {
    size_t outputs = pnn_node_output_count(node);
    void *memory;
    PNN_TRY(
        pnn_planner_allocate(cpu->planner, (inputs + outputs) * sizeof(void *), &memory, error));
    const pnn_tensor **operands = memory;
    for (size_t i = 0; i < inputs + outputs; i++)
        operands[i] = i < inputs ? pnn_node_input(node, i) : pnn_node_output(node, i - inputs);
    spec.size = sizeof spec;
    spec.name = pnn_node_describe(node)->name;
    spec.nodes = &node;
    spec.node_count = 1;
    spec.operands = operands;
    spec.input_count = inputs;
    spec.output_count = outputs;
    spec.strided_inputs = node->op->flags & PNN_OP_WINDOWED ? 1 : 0;
    spec.real_time = true;
    return pnn_chain_offer(cpu, &spec, &order, error);
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    pnn_chain waiting;
    waiting.count = 0;
    pnn_cpu_planner cpu = {device, planner, 0, &waiting};
    for (size_t i = 0; i < count; i++)
        cpu.largest_node_bytes = pnn_max(cpu.largest_node_bytes, varying_bytes(nodes[i]));
    void *memory;
    PNN_TRY(pnn_planner_allocate(planner, count * sizeof(pnn_cpu_group), &memory, error));
    pnn_cpu_group *groups = memory;
    pnn_cpu_fuse(nodes, count, groups);
    for (size_t i = 0; i < count; i++) {
        const pnn_cpu_op *op = groups[i].node ? find_op(groups[i].node, true) : NULL;
        if (!op) continue;
        cpu.kernels = kernels_for(device, op, groups[i].node);
        PNN_TRY(op->plan(&cpu, &groups[i], error));
    }
    return pnn_chain_finish(&cpu, error);
}

const pnn_backend pnn_cpu_backend = {
    .size = sizeof(pnn_backend),
    .version = PNN_BACKEND_VERSION,
    .name = "cpu",
    .open = open_device,
    .describe = describe,
    .measure_peak = measure_peak,
    .list = pnn_cpu_list_sets,
    .claim = claim,
    .pack = pack,
    .plan = plan,
    .packing_version = 11,
};
