#include "passes/edit.h"

#include "graph/evaluate.h"
#include "model/verifier.h"
#include "passes/passes.h"

typedef struct record {
    pnn_tensor *tensor;
    pnn_tensor *replacement;
    void *note;
    pnn_tensor *next_pending; /* See count_uses. */
    size_t used_outputs;      /* Of the node whose first output this is. */
} record;

struct pnn_editor {
    void *state;
    pnn_arena *arena;
    pnn_arena lists; /* For the two below, which end with the sweep. */
    pnn_error *error;
    pnn_status status;
    record *records; /* For each tensor, old and new. */
    size_t tensor_count;
    pnn_node **nodes; /* Those visited and added so far. */
    size_t node_count;
    const pnn_node *credited;
    bool has_given_up;
    pnn_tensor nothing;
    void *no_note;
};

static bool have(pnn_editor *editor, const void *memory) {
    if (!memory) editor->status = pnn_out_of_memory(editor->error);
    editor->has_given_up |= !memory;
    return memory != NULL;
}

void *pnn_edit_allocate(pnn_editor *editor, size_t count, size_t size) {
    void *memory = pnn_arena_allocate(editor->arena, count, size);
    return have(editor, memory) ? memory : NULL;
}

static void enter_tensor(pnn_editor *editor, pnn_tensor *tensor) {
    record *records =
        pnn_arena_grow(&editor->lists, editor->records, editor->tensor_count, sizeof *records);
    if (!have(editor, records)) return;
    editor->records = records;
    tensor->index = editor->tensor_count++;
    records[tensor->index] = (record){.tensor = tensor};
}

static void enter_node(pnn_editor *editor, pnn_node *node) {
    pnn_node **nodes =
        pnn_arena_grow(&editor->lists, editor->nodes, editor->node_count, sizeof(pnn_node *));
    if (!have(editor, nodes)) return;
    editor->nodes = nodes;
    node->position = editor->node_count++;
    nodes[node->position] = node;
}

void **pnn_edit_note(pnn_editor *editor, const pnn_tensor *tensor) {
    editor->no_note = NULL;
    return editor->has_given_up ? &editor->no_note : &editor->records[tensor->index].note;
}

pnn_tensor *pnn_edit_tensor(pnn_editor *editor, const pnn_tensor_info *like) {
    pnn_tensor *tensor = editor->has_given_up ? NULL : pnn_edit_allocate(editor, 1, sizeof *tensor);
    if (tensor) enter_tensor(editor, tensor);
    if (!tensor || editor->has_given_up) return &editor->nothing;
    tensor->info = (pnn_tensor_info){.size = sizeof *like,
                                     .name = "",
                                     .type = like->type,
                                     .shape = {.rank = PNN_OPEN},
                                     .quantization = like->quantization};
    return tensor;
}

pnn_tensor *pnn_edit_constant(pnn_editor *editor, const pnn_tensor_info *info, const void *data) {
    editor->has_given_up |= !data || pnn_verify_tensor(info, false, NULL) != PNN_OK;
    pnn_tensor *tensor = pnn_edit_tensor(editor, info);
    if (editor->has_given_up) return tensor;
    tensor->info.shape = info->shape;
    tensor->is_constant = true;
    tensor->data = data;
    return tensor;
}

pnn_tensor *pnn_edit_integers(pnn_editor *editor, const int64_t *integers, size_t count) {
    const void *copy = pnn_arena_copy(editor->arena, integers, count, sizeof *integers);
    have(editor, copy);
    return pnn_edit_constant(
        editor, &(pnn_tensor_info){.type = PNN_INT64, .shape = {1, {(int64_t)count}}}, copy);
}

static pnn_status complete(pnn_node *node, const pnn_attribute *attributes, size_t attribute_count,
                           pnn_arena *arena, bool *folded, pnn_error *error) {
    for (size_t i = 0; i < node->op->required_inputs; i++)
        if (!pnn_node_input(node, i)) return PNN_BAD_MODEL;
    for (size_t i = 0; i < node->output_count; i++)
        PNN_TRY(pnn_verify_tensor(&node->outputs[i]->info, true, error));
    PNN_TRY(pnn_verify_attributes(node, attributes, attribute_count, arena, error));
    if (!pnn_node_detach(node, arena)) return pnn_out_of_memory(error);
    PNN_TRY(pnn_node_fold(node, arena, folded, error));
    return pnn_node_check(node) ? PNN_BAD_MODEL : PNN_OK;
}

void pnn_edit_node(pnn_editor *editor, const pnn_op *op, const pnn_attribute *attributes,
                   size_t attribute_count, pnn_tensor *const *inputs, size_t input_count,
                   pnn_tensor *const *outputs, size_t output_count) {
    if (editor->has_given_up) return;
    size_t places = op->optional_inputs == PNN_ANY_COUNT
                        ? input_count
                        : pnn_max(input_count, op->required_inputs + op->optional_inputs);
    pnn_node *node = pnn_edit_allocate(editor, 1, sizeof *node);
    pnn_tensor **operands = pnn_edit_allocate(editor, places + output_count, sizeof(pnn_tensor *));
    if (!node || !operands) return;
    *node = (pnn_node){.info = editor->credited->info,
                       .op = op,
                       .inputs = operands,
                       .input_count = places,
                       .outputs = operands + places,
                       .output_count = output_count};
    node->info.name = op->name;
    for (size_t i = 0; i < input_count; i++) node->inputs[i] = inputs[i];
    for (size_t i = 0; i < output_count; i++) node->outputs[i] = outputs[i];

    char text[512];
    bool folded = false;
    pnn_status status = complete(node, attributes, attribute_count, editor->arena, &folded,
                                 &(pnn_error){text, sizeof text, 0});
    if (status == PNN_OUT_OF_MEMORY) editor->status = pnn_fail(editor->error, status, "%s", text);
    editor->has_given_up = status != PNN_OK;
    if (editor->has_given_up || folded) return;
    for (size_t i = 0; i < output_count; i++) outputs[i]->writer = node;
    enter_node(editor, node);
}

pnn_tensor *pnn_edit_apply(pnn_editor *editor, const pnn_tensor_info *like, const pnn_op *op,
                           const pnn_attribute *attributes, size_t attribute_count,
                           pnn_tensor *const *inputs, size_t input_count) {
    pnn_tensor *output = pnn_edit_tensor(editor, like);
    pnn_edit_node(editor, op, attributes, attribute_count, inputs, input_count, &output, 1);
    return editor->has_given_up ? &editor->nothing : output;
}

bool pnn_edit_draft(pnn_editor *editor, const pnn_node *model, pnn_node *draft) {
    *draft = *model;
    draft->attributes = pnn_arena_copy(editor->arena, model->attributes, model->attribute_count,
                                       sizeof *model->attributes);
    return have(editor, draft->attributes);
}

void pnn_edit_credit(pnn_editor *editor, const pnn_node *node) { editor->credited = node; }

static size_t *used_outputs(const pnn_editor *editor, const pnn_node *node) {
    return &editor->records[node->outputs[0]->index].used_outputs;
}

/* For a tensor that has gained its first use, or lost its last. Returns whether its writer has come
 * to life or died by that. */
static bool turns_writer(const pnn_editor *editor, const pnn_tensor *tensor, bool adds) {
    if (!tensor->writer) return false;
    size_t *used = used_outputs(editor, tensor->writer);
    *used = adds ? *used + 1 : *used - 1;
    return *used == (adds ? 1 : 0) && pnn_node_can_fold(tensor->writer);
}

/* Adds or takes away uses. If the tensor's writer comes to life or dies by that, it does the same
 * for the writer's inputs: from a list, since a chain may be too long for the stack. */
static void count_uses(pnn_editor *editor, pnn_tensor *tensor, size_t uses, bool adds) {
    pnn_tensor *pending = NULL;
    pnn_tensor *const *tensors = &tensor;
    for (size_t count = 1;; uses = 1) {
        for (size_t i = 0; i < count; i++) {
            pnn_tensor *each = tensors[i];
            if (!each) continue;
            bool turns = each->uses == (adds ? 0 : uses);
            each->uses = adds ? each->uses + uses : each->uses - uses;
            if (!turns || !turns_writer(editor, each, adds)) continue;
            editor->records[each->index].next_pending = pending;
            pending = each;
        }
        if (!pending) return;
        tensors = pending->writer->inputs;
        count = pending->writer->input_count;
        pending = editor->records[pending->index].next_pending;
    }
}

void pnn_edit_replace(pnn_editor *editor, pnn_tensor *output, pnn_tensor *replacement) {
    size_t uses = output->uses;
    if (editor->has_given_up || !uses || replacement == output) return;
    count_uses(editor, replacement, uses, true);
    count_uses(editor, output, uses, false);
    editor->records[output->index].replacement = replacement;
    if (!*replacement->info.name && replacement->writer) replacement->info.name = output->info.name;
}

static void redirect(const pnn_editor *editor, pnn_tensor **operand) {
    if (*operand && editor->records[(*operand)->index].replacement)
        *operand = editor->records[(*operand)->index].replacement;
}

static pnn_status visit_all(pnn_editor *editor, const pnn_graph *graph, pnn_visit *visit) {
    for (size_t i = 0; i < graph->tensor_count; i++) enter_tensor(editor, graph->tensors[i]);
    if (!editor->records || editor->status != PNN_OK) return editor->status;
    for (size_t i = 0; i < graph->tensor_count; i++)
        if (graph->tensors[i]->uses && graph->tensors[i]->writer)
            ++*used_outputs(editor, graph->tensors[i]->writer);
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        for (size_t i = 0; i < node->input_count; i++) redirect(editor, &node->inputs[i]);
        editor->credited = node;
        editor->has_given_up = false;
        editor->nothing = (pnn_tensor){.info = {.name = "", .shape = {.rank = PNN_OPEN}}};
        if (!node->is_faulty && !pnn_node_check(node)) visit(editor, node);
        enter_node(editor, node);
        PNN_TRY(editor->status);
    }
    for (size_t i = 0; i < graph->output_count; i++) redirect(editor, &graph->outputs[i].tensor);
    return PNN_OK;
}

static pnn_status keep_additions(const pnn_editor *editor, pnn_graph *graph) {
    if (editor->tensor_count == graph->tensor_count) return PNN_OK;
    graph->tensors = pnn_arena_array(editor->arena, pnn_tensor *, editor->tensor_count);
    graph->nodes =
        pnn_arena_copy(editor->arena, editor->nodes, editor->node_count, sizeof(pnn_node *));
    if (!graph->tensors || !graph->nodes) return pnn_out_of_memory(editor->error);
    graph->tensor_count = editor->tensor_count;
    graph->node_count = editor->node_count;
    for (size_t i = 0; i < graph->tensor_count; i++) graph->tensors[i] = editor->records[i].tensor;
    return PNN_OK;
}

void *pnn_edit_state(const pnn_editor *editor) { return editor->state; }

pnn_status pnn_sweep(pnn_graph *graph, pnn_visit *visit, pnn_arena *arena, pnn_error *error) {
    return pnn_sweep_with(graph, visit, NULL, arena, error);
}

pnn_status pnn_sweep_with(pnn_graph *graph, pnn_visit *visit, void *state, pnn_arena *arena,
                          pnn_error *error) {
    pnn_editor editor = {.state = state,
                         .arena = arena,
                         .lists = {.environment = arena->environment},
                         .error = error};
    pnn_status status = visit_all(&editor, graph, visit);
    if (status == PNN_OK) status = keep_additions(&editor, graph);
    pnn_arena_free(&editor.lists);
    PNN_TRY(status);
    pnn_graph_link(graph);
    return pnn_remove_dead_nodes(graph, arena, error);
}
